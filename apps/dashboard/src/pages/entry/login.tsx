import { useLayoutEffect, useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { useSession } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { useOnce } from "../../lib/queries.ts";
import { href, navigate, tokenInAddress, useLocation } from "../../lib/router.ts";
import { returnPath } from "../../lib/stash.ts";
import { Button, CopyField, ErrorNote, Loading, Note, Redirect } from "../../ui/index.ts";
import { Panel } from "./panel.tsx";

const FAILURES = new Map([
  ["denied", "The sign-in was cancelled at the provider."],
  ["expired", "The sign-in took too long, or began in another browser. Try again."],
  ["signup_closed", "This service is not open to your email address. Ask its operator to let you in."],
  ["email_unverified", "Your provider has not verified your email address. Verify it there, then try again."],
  ["email_taken", "Your email address belongs to another account at this provider. Ask the operator for a link."],
  ["provider_error", "The provider could not complete the sign-in. Try again, or tell the operator."],
  ["unknown_provider", "That way of signing in is not set up here."],
  ["rate_limited", "There have been too many attempts from your network. Wait a few minutes."],
]);

const PURPOSES = new Map([
  ["/device", "Sign in to review your agent's request."],
  ["/claim", "Sign in to keep the app that your agent made."],
]);

/** Where a login link and a failed sign-in land. */
export function LoginPage() {
  const { user } = useSession();
  const { query } = useLocation();
  const [token, setToken] = useState(tokenInAddress);
  useLayoutEffect(() => {
    if (!tokenInAddress()) return;
    setToken(tokenInAddress());
    navigate("/login", { replace: true });
  });
  if (token) return <LoginLink key={token} token={token} />;
  return user && !query.has("error") ? <Redirect to={returnPath.get() ?? "/"} /> : <SignIn />;
}

/** Stands in for any page while nobody is signed in, and remembers which. */
export function SignIn({ failure }: { failure?: Error }) {
  const { providers } = useSession();
  const { path, query } = useLocation();
  const isWanted = path !== "/login" && path !== "/";
  const wanted = isWanted ? path + location.search : (returnPath.get() ?? "/");
  useLayoutEffect(() => {
    if (isWanted) returnPath.put(wanted);
  }, [wanted]);
  const next = query.get("next") ?? `/admin${wanted}`;
  const code = query.get("error");

  return (
    <Panel title="Sign in">
      <p class="muted">{PURPOSES.get(path) ?? "Manage your agents' apps, keys and conversations."}</p>
      <ErrorNote error={failure} />
      {code && <Note tone="danger">{FAILURES.get(code) ?? "The sign-in did not work. Try again."}</Note>}
      {providers.map(({ id, name }, index) => (
        <a
          key={id}
          class={index === 0 ? "button primary" : "button"}
          href={href(`/sign-in/${id}?${new URLSearchParams({ next })}`)}
        >
          Continue with {name}
        </a>
      ))}
      {providers.length === 0 && (
        <>
          <p>This service signs people in by link. Ask its operator for one, or if that is you, run:</p>
          <CopyField label="command" value="switchboard login-link --operator" />
          <p class="hint">
            For someone with an email address, give it in place of <code>--operator</code>. In a clone, write{" "}
            <code>npm run -s cli --</code> for <code>switchboard</code>.{" "}
            {isWanted && "Open the link in this browser, and you will come back here."}
          </p>
        </>
      )}
    </Panel>
  );
}

/** It takes a click, so that a mail scanner which opens the link does not use it up. */
function LoginLink({ token }: { token: string }) {
  const { user, reload } = useSession();
  const link = useOnce(token, () => api.post<{ email?: string }>("/session/link/preview", { token }));
  const signIn = useAction(async () => {
    await api.post("/session/link", { token });
    const next = returnPath.get() ?? "/";
    await reload();
    navigate(next, { replace: true });
  });
  if (link.error && !user) return <SignIn failure={link.error} />;
  return (
    <Panel title="Sign in">
      {link.loading && <Loading />}
      <ErrorNote error={link.error ?? signIn.error} />
      {link.error && <Button onClick={() => navigate("/")}>Go to the dashboard</Button>}
      {link.data && (
        <>
          <p class="muted">
            This link signs you in as <strong>{link.data.email ?? "the operator"}</strong>. It works once.
          </p>
          <Button variant="primary" busy={signIn.busy} onClick={() => signIn.run()}>
            Sign in
          </Button>
        </>
      )}
    </Panel>
  );
}
