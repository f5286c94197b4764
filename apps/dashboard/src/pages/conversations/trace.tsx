import type { Trace, Verdict } from "@switchboard/shared/contract/trace";
import { useApp } from "../../lib/context.ts";
import { type QueryResult, useEvents, useQuery } from "../../lib/hooks.ts";
import { Badge, Loaded, Note, Time } from "../../ui/index.ts";
import { useRefresh } from "./use-refresh.ts";
import "./trace.css";

/** An agent that thinks, or a reply in the queue, is no cause for alarm before this. */
const PATIENCE_MS = 60_000;
const STEPS_SHOWN = 8;

const VERDICTS = {
  answered: { label: "Answered", tone: "success" },
  no_inbound: { label: "Nothing to answer", tone: "neutral" },
  human_in_control: { label: "Waiting for a person", tone: "info" },
  agent_silent: { label: "No reply from the agent", tone: "warning" },
  queued: { label: "Reply queued", tone: "warning" },
  nobody_listening: { label: "Nobody is listening", tone: "danger" },
  turn_failed: { label: "The agent failed", tone: "danger" },
  webhook_failing: { label: "Webhook failing", tone: "danger" },
  reply_invalid: { label: "Reply invalid", tone: "danger" },
  refused: { label: "Reply refused", tone: "danger" },
  channel_failed: { label: "Channel failed", tone: "danger" },
} as const satisfies Record<Verdict["code"], object>;

export function useTrace(conversation: string): QueryResult<Trace> {
  const { v1 } = useApp();
  const trace = useQuery(() => v1.get<Trace>(`/conversations/${conversation}/trace`), [conversation]);
  const refresh = useRefresh(trace.reload, 3000);
  useEvents((events) => events.some((event) => event.conversation?.id === conversation) && refresh());
  return trace;
}

function Hint({ text }: { text: string }) {
  return (
    <span class="trace-text">{text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part))}</span>
  );
}

export function TraceSummary({ trace }: { trace: QueryResult<Trace> }) {
  return (
    <Loaded query={trace}>
      {({ verdict, steps }) => (
        <>
          <div>
            <Badge tone={VERDICTS[verdict.code].tone}>{VERDICTS[verdict.code].label}</Badge>
          </div>
          <Hint text={verdict.hint} />
          {steps.length > 0 && (
            <details class="trace-steps">
              <summary>Latest steps</summary>
              <ol>
                {steps.slice(-STEPS_SHOWN).map(({ at, ok, summary }) => (
                  <li class={ok ? "" : "trace-failed"}>
                    <Hint text={summary} />
                    <span class="hint">
                      <Time at={at} />
                    </span>
                  </li>
                ))}
              </ol>
            </details>
          )}
        </>
      )}
    </Loaded>
  );
}

/** Shown in the chat while the contact waits for a bad reason. */
export function WaitingNote({ trace }: { trace: Trace | undefined }) {
  if (!trace) return null;
  const { label, tone } = VERDICTS[trace.verdict.code];
  const wroteAt = trace.steps.findLast(({ type }) => type === "inbound")?.at;
  const isOverdue = wroteAt !== undefined && Date.now() - Date.parse(wroteAt) > PATIENCE_MS;
  if (tone !== "danger" && !(tone === "warning" && isOverdue)) return null;
  return (
    <div class="trace-note">
      <Note tone="warning">
        <strong>{label}.</strong> <Hint text={trace.verdict.hint} />
      </Note>
    </div>
  );
}
