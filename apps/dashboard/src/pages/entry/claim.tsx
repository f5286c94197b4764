import type { ClaimPreview } from "@switchboard/shared/contract/claims";
import type { App } from "@switchboard/shared/contract/resources";
import { useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { useAction } from "../../lib/hooks.ts";
import { useOnce } from "../../lib/queries.ts";
import { href, navigate, useLocation } from "../../lib/router.ts";
import { claimToken } from "../../lib/stash.ts";
import { explainError } from "../../lib/words.ts";
import { Button, Checkbox, ErrorNote, Facts, Link, Loading, Note, Time, toast } from "../../ui/index.ts";
import { Panel } from "./panel.tsx";

/** Moves the token out of the address before anything is drawn, so that it never travels to a provider and back. */
export function takeClaimToken(): void {
  const token = new URLSearchParams(location.search).get("token");
  if (!token || !location.pathname.startsWith(href("/claim"))) return;
  const ref = crypto.getRandomValues(new Uint32Array(1)).join();
  claimToken(ref).put(token);
  navigate(`/claim?ref=${ref}`, { replace: true });
}

export function ClaimPage() {
  const note = claimToken(useLocation().query.get("ref") ?? "");
  const [token] = useState(note.get);
  return (
    <Panel title="Claim this app">
      {token ? (
        <Claim token={token} onClaimed={note.clear} />
      ) : (
        <Note>Open the claim link that your agent gave you again, in full.</Note>
      )}
      <Link class="button ghost" to="/">
        Go to the dashboard
      </Link>
    </Panel>
  );
}

function Claim({ token, onClaimed }: { token: string; onClaimed(): void }) {
  const preview = useOnce(token, () => api.post<ClaimPreview>("/claim/preview", { token }));
  const [keepKey, setKeepKey] = useState(false);
  const claim = useAction(async () => {
    const { app } = await api.post<{ app: App }>("/claim", { token, keep_key: keepKey });
    onClaimed();
    navigate(`/apps/${app.id}/test/overview`, { replace: true });
    toast("The app is yours");
  });
  if (!preview.data) return preview.error ? <ErrorNote error={preview.error} /> : <Loading />;

  const { app, key_expired, can_keep_key, problem, warning } = preview.data;
  const ifKept = key_expired
    ? "Its expired key will work again, and no longer expire."
    : "Its key will no longer expire.";
  return (
    <>
      <p class="muted">It moves to your account with its conversations, and shares your allowance.</p>
      <Facts
        of={{
          App: <strong>{app.name}</strong>,
          ID: <code>{app.id}</code>,
          Created: <Time at={app.created_at} exact />,
        }}
      />
      {problem ? (
        <Note tone="danger">{explainError(problem)}</Note>
      ) : (
        <>
          {warning && <Note tone="warning">{warning}</Note>}
          {can_keep_key ? (
            <Checkbox
              label="Keep the agent's key working"
              hint={
                keepKey
                  ? `${ifKept} Whoever holds it can read and send this app's test messages.`
                  : "Tick this only if the agent is yours. Otherwise its key is revoked, and you can make a new one."
              }
              checked={keepKey}
              onChange={setKeepKey}
            />
          ) : (
            <Note>The agent's key cannot be brought back. You can make a new one after claiming.</Note>
          )}
          <ErrorNote error={claim.error} />
          <Button variant="primary" busy={claim.busy} onClick={() => claim.run()}>
            Claim app
          </Button>
        </>
      )}
    </>
  );
}
