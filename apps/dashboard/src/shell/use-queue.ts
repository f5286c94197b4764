import type { QueueSize } from "@switchboard/shared/contract/admin";
import { useEffect, useRef } from "preact/hooks";
import { api } from "../lib/api.ts";
import { useGet } from "../lib/queries.ts";
import { navigate } from "../lib/router.ts";
import { notifies } from "../lib/stash.ts";

/** The queue of the app and mode at `base`. It is also read in a hidden tab, for the title and for notifications. */
export function useQueue(base: string | undefined): QueueSize | undefined {
  const { data } = useGet<QueueSize>(base && api.url(`${base}/queue`), { inBackground: true });
  const known = useRef<{ base?: string; awaiting: Set<string> }>({ awaiting: new Set() });
  useEffect(() => {
    if (!data) return;
    const newcomer = known.current.base === base && data.awaiting.find((id) => !known.current.awaiting.has(id));
    known.current = { base, awaiting: new Set(data.awaiting) };
    if (!newcomer || !notifies.get() || window.Notification?.permission !== "granted") return;
    // It names nobody, since it may show on a locked screen. The tag keeps two tabs from showing it twice.
    new Notification("Someone awaits an answer", { tag: newcomer }).onclick = () => {
      focus();
      navigate(`${base}/queue/${newcomer}`);
    };
  }, [data, base]);
  return data;
}
