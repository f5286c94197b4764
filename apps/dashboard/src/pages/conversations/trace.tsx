import type { Trace, Verdict } from "@switchboard/shared/contract/trace";
import { useApp } from "../../lib/context.ts";
import { type QueryResult, useGet } from "../../lib/queries.ts";
import { Badge, Loaded, Note, Time } from "../../ui/index.ts";
import "./trace.css";

/** An agent that thinks, or a reply in the queue, is no cause for alarm before this. */
const PATIENCE_MS = 60_000;
const STEPS_SHOWN = 8;

/** The API's own hint is for the agent's developer. `says` is for staff. */
const VERDICTS = {
  answered: { label: "Answered", tone: "success", says: "Their last message has had an answer." },
  no_inbound: { label: "Nothing to answer", tone: "neutral", says: "They have not written anything." },
  human_in_control: {
    label: "Waiting for a person",
    tone: "info",
    says: "The agent will not answer until you hand back.",
  },
  agent_silent: {
    label: "No reply from the agent",
    tone: "warning",
    says: "The agent has their message. You can wait, or take over.",
  },
  queued: { label: "Reply queued", tone: "warning", says: "The reply is written, and has not left yet." },
  nobody_listening: {
    label: "Nobody is listening",
    tone: "danger",
    says: "The agent is not running. Answer them yourself, and tell its developer.",
  },
  turn_failed: { label: "The agent failed", tone: "danger", says: "It has stopped trying. Answer them yourself." },
  webhook_failing: {
    label: "Webhook failing",
    tone: "danger",
    says: "Their message cannot reach the agent. Answer them yourself, and tell its developer.",
  },
  reply_invalid: {
    label: "Reply invalid",
    tone: "danger",
    says: "The agent's reply could not be read. Answer them yourself, and tell its developer.",
  },
  not_addressed: {
    label: "Not for the bot",
    tone: "neutral",
    says: "The group's last message did not wake the agent.",
  },
  privacy_mode: {
    label: "Privacy mode",
    tone: "warning",
    says: "The channel may be keeping the group's messages from the bot.",
  },
  removed_from_group: { label: "Removed from the group", tone: "neutral", says: "The bot is no longer a member." },
  refused: { label: "Reply refused", tone: "danger", says: "The agent's reply was not allowed to leave." },
  channel_failed: { label: "Channel failed", tone: "danger", says: "The channel did not take the reply." },
} as const satisfies Record<Verdict["code"], object>;

export const useTrace = (conversation: string) =>
  useGet<Trace>(useApp().v1.url(`/conversations/${conversation}/trace`));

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
          <p>{VERDICTS[verdict.code].says}</p>
          <details class="trace-steps">
            <summary>For developers</summary>
            <Hint text={verdict.hint} />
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
        </>
      )}
    </Loaded>
  );
}

/** Shown in the chat while the contact waits for a bad reason. */
export function WaitingNote({ trace }: { trace: Trace | undefined }) {
  if (!trace) return null;
  const { label, tone, says } = VERDICTS[trace.verdict.code];
  const wroteAt = trace.steps.findLast(({ type }) => type === "inbound")?.at;
  const isOverdue = wroteAt !== undefined && Date.now() - Date.parse(wroteAt) > PATIENCE_MS;
  if (tone !== "danger" && !(tone === "warning" && isOverdue)) return null;
  return (
    <div class="trace-note">
      <Note tone="warning">
        <strong>{label}.</strong> {says}
      </Note>
    </div>
  );
}
