import type { ActionOutcome, SendOutcome } from "@switchboard/channels/channel";
import type { Answer, Envelope } from "@switchboard/core/commands/command";
import type { MessageRow } from "@switchboard/core/messages/messages";
import {
  channelCallCounter,
  codeOf,
  ifDebugging,
  perRuntime,
  stageLatency,
} from "@switchboard/core/metrics/instruments";
import type { SenderRow } from "@switchboard/core/senders/senders";
import { startAtZero } from "@switchboard/shared/metrics/metrics";

/** What the gate counts and logs. A refusal's own words stay out of the log, since they may quote the content. */
export const gateMetrics = perRuntime(({ metrics, log }) => {
  const debug = ifDebugging(log);
  const countSend = channelCallCounter(metrics, "send");
  const countChange = channelCallCounter(metrics, "change");
  const callLatency = stageLatency(metrics, "channel_call");
  const sendLatency = stageLatency(metrics, "send");
  const sends = metrics.counter("switchboard_sends_total", "Accepted messages, by how they ended.", "outcome");
  const sent = startAtZero(sends, "sent");
  // An alert must see the first increase of this one.
  startAtZero(sends, "delivery_unknown");

  function logCall(sender: SenderRow, message: MessageRow | undefined, result: string, outcome: object, ms: number) {
    if (result === "ok" && !debug) return;
    const reason = "reason" in outcome ? outcome.reason : undefined;
    const fields = { request_id: message?.request_id, message: message?.id, sender: sender.id, result, reason, ms };
    if (result === "ok") log.debug(fields, "Called the channel");
    else log.info(fields, "A call to the channel failed");
  }

  return {
    judged({ requestId: request_id, scope }: Envelope["command"], answer: Answer | undefined) {
      const app = scope.app_id;
      if (!answer) {
        log.info({ request_id, app }, "Dropped a command that was past its deadline");
      } else if (answer.refusal) {
        log.info({ request_id, app, type: answer.refusal.type, code: codeOf(answer.refusal) }, "Refused a command");
      } else {
        debug?.debug({ request_id, app, messages: answer.messages.map(({ id }) => id) }, "Accepted a command");
      }
    },

    /** A notice has no message. */
    called(sender: SenderRow, message: MessageRow | undefined, outcome: SendOutcome, startedAt: number) {
      const ms = performance.now() - startedAt;
      callLatency(ms);
      logCall(sender, message, countSend(sender.channel, outcome), outcome, Math.round(ms));
    },

    changed(sender: SenderRow, outcome: ActionOutcome) {
      countChange(sender.channel, outcome);
    },

    /** For a message whose new status is committed. */
    recorded({ id, app_id, request_id, status, error, send_at, created_at, updated_at }: MessageRow) {
      if (status === "sent") {
        sent.inc();
        sendLatency(updated_at.getTime() - (send_at ?? created_at).getTime());
      } else if (status === "failed" && error) {
        sends.labels(error.channel_code ?? error.type).inc();
        log.info({ request_id, app: app_id, message: id, type: error.type, code: codeOf(error) }, "A message failed");
      }
    },
  };
});
