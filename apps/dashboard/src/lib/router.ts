import { useEffect, useState } from "preact/hooks";

/** The path of `/admin`, which a proxy may have put under a path of its own. The bundle is in its `assets`. */
export const ROOT = new URL("..", import.meta.url).pathname.replace(/\/$/, "");

export const href = (path: string) => ROOT + path;

const readLocation = () => ({
  path: location.pathname.slice(ROOT.length).replace(/\/$/, "") || "/",
  query: new URLSearchParams(location.search),
});

/** The token of a login link or an invitation. */
export const tokenInAddress = () => new URLSearchParams(location.hash.slice(1)).get("token");

/** Goes to a path under `/admin`. */
export function navigate(path: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", href(path));
  dispatchEvent(new PopStateEvent("popstate"));
}

export function useLocation() {
  const [, setAddress] = useState(location.href);
  const rendered = location.href;
  useEffect(() => {
    const update = () => setAddress(location.href);
    addEventListener("popstate", update);
    // A child's effect runs first, and may have navigated already.
    if (location.href !== rendered) update();
    return () => removeEventListener("popstate", update);
  }, []);
  return readLocation();
}
