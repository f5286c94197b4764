import type { DeviceDecision, DeviceRequest } from "@switchboard/shared/contract/claims";
import { useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { labelOf } from "../../lib/app-label.ts";
import { useAction } from "../../lib/hooks.ts";
import { useOnce } from "../../lib/queries.ts";
import { navigate, useLocation } from "../../lib/router.ts";
import { explainError } from "../../lib/words.ts";
import {
  Button,
  bindValue,
  ErrorNote,
  Facts,
  Field,
  Form,
  FormEnd,
  Link,
  Loading,
  Note,
  Time,
} from "../../ui/index.ts";
import { Panel } from "./panel.tsx";

const ENDINGS = {
  approved: {
    title: "Request approved",
    tone: "success",
    text: "Your agent gets its key the next time it asks. You can close this page.",
  },
  denied: { title: "Request denied", tone: "neutral", text: "No key was given out, and no app changed hands." },
  expired: { title: "This code has expired", tone: "warning", text: "Ask your agent to start the sign-in again." },
} as const;

export function DevicePage() {
  const code = useLocation().query.get("user_code");
  return code ? <Lookup key={code} code={code} /> : <CodeForm />;
}

function CodeForm({ code = "", error, retry }: { code?: string; error?: Error; retry?(): unknown }) {
  const [typed, setTyped] = useState(code);
  const run = async () =>
    void (typed === code ? retry?.() : navigate(`/device?${new URLSearchParams({ user_code: typed })}`));
  return (
    <Panel title="Connect your agent">
      <Form action={{ run, error, busy: false }}>
        <Field label="Code" name="user_code" hint="The eight letters that your agent shows.">
          <input
            class="entry-code"
            required
            placeholder="XXXX-XXXX"
            autocomplete="off"
            autocapitalize="characters"
            spellcheck={false}
            {...bindValue(typed, setTyped)}
          />
        </Field>
        <FormEnd label="Continue" />
      </Form>
    </Panel>
  );
}

function Lookup({ code }: { code: string }) {
  const request = useOnce(code, () => api.get<DeviceRequest>("/device", { user_code: code }));
  const [decision, setDecision] = useState<DeviceDecision>();
  if (!request.data) {
    if (request.error) return <CodeForm code={code} error={request.error} retry={request.reload} />;
    return (
      <Panel title="Connect your agent">
        <Loading />
      </Panel>
    );
  }
  const { status } = decision ?? request.data;
  if (status === "pending")
    return <Question request={request.data} onDecided={setDecision} onRefused={request.reload} />;
  const { title, tone, text } = ENDINGS[status];
  return (
    <Panel title={title}>
      <Note tone={tone}>{text}</Note>
      <div class="actions">
        {status !== "approved" && (
          <Link class="button" to="/device">
            Enter another code
          </Link>
        )}
        <Link class="button primary" to={decision?.app ? `/apps/${decision.app.id}/test/overview` : "/"}>
          Go to the dashboard
        </Link>
      </div>
    </Panel>
  );
}

interface QuestionProps {
  request: DeviceRequest;
  onDecided(decision: DeviceDecision): void;
  /** The code may have expired, or been decided elsewhere, while the page was open. */
  onRefused(): unknown;
}

function Question({ request, onDecided, onRefused }: QuestionProps) {
  const { user_code, claims, apps, problem, warning } = request;
  const [app, setApp] = useState("");
  const decide = useAction((verdict: "approve" | "deny") =>
    api.post<DeviceDecision>(`/device/${verdict}`, { user_code, app: app || undefined }).then(onDecided, (error) => {
      onRefused();
      throw error;
    }),
  );
  return (
    <Panel title="Approve this agent?">
      <p class="entry-code">{user_code}</p>
      {claims ? (
        <p>
          The sandbox app <strong>{claims.name}</strong> moves to your account. The agent gets a new test key for it,
          and its sandbox key stops working.
        </p>
      ) : (
        apps && <p>The agent gets a test key, with which it can read and send the test messages of one app of yours.</p>
      )}
      <Facts
        of={{
          "App ID": claims && <code>{claims.id}</code>,
          "App created": claims && <Time at={claims.created_at} exact />,
          Requested: <Time at={request.requested_at} exact />,
          "From network": <code>{request.network}</code>,
        }}
      />
      {apps && (
        <Field label="Give it a key for">
          <select value={app} onChange={(event) => setApp(event.currentTarget.value)}>
            <option value="">A new app</option>
            {apps.map((one) => (
              <option key={one.id} value={one.id}>
                {labelOf(
                  one,
                  apps.map((app) => ({ app })),
                )}
              </option>
            ))}
          </select>
        </Field>
      )}
      {warning && !problem && <Note tone="warning">{warning}</Note>}
      {problem ? (
        <Note tone="danger">{explainError(problem)}</Note>
      ) : (
        <Note tone="warning">Approve only if your own agent shows this code. If someone sent it to you, deny.</Note>
      )}
      {!problem && <ErrorNote error={decide.error} />}
      <div class="actions" aria-busy={decide.busy}>
        <Button onClick={() => decide.run("deny")}>Deny</Button>
        <Button variant="primary" disabled={Boolean(problem)} onClick={() => decide.run("approve")}>
          Approve
        </Button>
      </div>
    </Panel>
  );
}
