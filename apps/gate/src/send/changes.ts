import type { ActionOutcome, Channel, Shown } from "@switchboard/channels/channel";
import type { Step } from "@switchboard/core/lanes/handler";
import {
  isReplacedReaction,
  type Rewrite,
  shownIds,
  storeChange,
  storeHalfway,
} from "@switchboard/core/messages/changes";
import { toMessage } from "@switchboard/core/messages/messages";
import { errors } from "@switchboard/shared/contract/errors";
import type { Refusal, ServiceError } from "@switchboard/shared/contract/service-error";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { gateMetrics } from "../metrics.ts";
import { partsOf } from "../planning/plan.ts";
import { barredEdit, barredFrom } from "../rules/rules.ts";
import type { Gate } from "../services.ts";
import { chatOf } from "./chat.ts";
import { handleFailure } from "./failures.ts";
import type { ChangeJob, SendLaneContext } from "./jobs.ts";

export interface ChangeResult {
  job: ChangeJob;
  refusal?: Refusal;
  /** The edit asked for what the message already was. */
  needless?: boolean;
  /** Some calls worked and the rest have not: the channel's ids of the parts that are left. */
  halfway?: string[];
}

/** Makes a change at the channel. Every call is safe to repeat, so a retry simply begins again. */
export async function applyChange(
  gate: Gate,
  job: ChangeJob,
  { signal, holds }: SendLaneContext,
): Promise<Step<ChangeResult>> {
  const { change, message, conversation, sender } = job;
  const { edit } = change;
  const now = gate.runtime.clock.now();
  const refuse = ({ refusal }: { refusal: Refusal }) => ({ outcome: { job, refusal } });
  const channel = gate.channels.get(conversation.channel);
  const parts = partsOf(message, channel);
  const shown = shownIds(message).flatMap((channelMessageId, index) => {
    const part = parts[index];
    return part ? { part, channelMessageId } : [];
  });
  if (!edit && (shown.length === 0 || message.status === "unsent")) return { outcome: { job } };

  // A message that was stopped halfway must end, however late.
  if (Date.now() > change.deadline && message.status !== "queued") return refuse(errors.changeOpen());
  const action = edit ? "edit" : "unsend";
  const changes = channel.abilities(sender.state).actions[action] ? channel.changes : undefined;
  if (!changes) return refuse(errors.cannotChange(action));
  const facts = { now, conversation, sender, traits: channel.traits };
  const barred = barredFrom(facts) ?? (edit && (barredEdit(facts, message) ?? whyNot(job, edit, shown, changes)));
  if (barred) return refuse(barred);
  if ((sender.paused_until?.getTime() ?? 0) > now) return { retryAt: sender.paused_until?.getTime() };
  if (!edit && (await isReplacedReaction(gate.runtime.sql, message))) return { outcome: { job } };

  // Every part gets its call, even one that looks unchanged: an earlier edit may have got halfway. Going from the
  // last part back, what is left is always the message's beginning, and a refused removal comes before any edit.
  const chat = chatOf(gate.runtime, sender, conversation, holds);
  for (const [index, before] of [...shown.entries()].reverse()) {
    const after = edit?.plan.parts[index];
    const outcome: ActionOutcome = await (after
      ? changes.edit(chat, before, after, signal)
      : changes.unsend(chat, before, signal));
    gateMetrics(gate.runtime).changed(sender, outcome);
    if (outcome.kind === "done") continue;
    const left = Math.max(index + 1, edit?.plan.parts.length ?? 0);
    const halfway = index < shown.length - 1 ? shownIds(message).slice(0, left) : undefined;
    if (outcome.kind === "refused") return { outcome: { job, halfway, refusal: outcome.refusal } };
    const { retryAt } = await handleFailure(gate, sender, outcome, now - 2000, conversation.recipient);
    return { retryAt, outcome: halfway && { job, halfway } };
  }
  const asItIs = JSON.stringify([message.content, parts, message.delivered_as ?? undefined]);
  return {
    outcome: {
      job,
      needless: edit && JSON.stringify([edit.content, edit.plan.parts, edit.plan.deliveredAs]) === asItIs,
    },
  };
}

function whyNot(
  { message }: ChangeJob,
  { plan }: Rewrite,
  shown: Shown[],
  changes: NonNullable<Channel["changes"]>,
): ServiceError | undefined {
  if (message.status === "failed" || message.status === "unsent") {
    return errors.invalid("id", `is a message that is ${message.status}`, "Send a new message.");
  }
  if (plan.parts.length > shown.length) {
    return errors.unsupportedContent(
      "content",
      "An edit cannot add parts to a message.",
      "Send the rest as a new message.",
    );
  }
  const fits = plan.parts.every((after, index) => shown[index] && changes.canEdit(shown[index].part, after));
  const hint = "Edit only text, buttons or a caption; for anything else, unsend it and send anew.";
  return fits ? undefined : errors.unsupportedContent("content", "The channel cannot make this edit.", hint);
}

/** Stores what came of a change, and tells its caller once that is committed. */
export async function recordChange(
  gate: Gate,
  tx: Transaction,
  { job, refusal, needless, halfway }: ChangeResult,
): Promise<void> {
  if (halfway) await storeHalfway(tx, job.message, halfway);
  // The change will be tried again, and answered then.
  if (halfway && !refusal) return;
  const changed = refusal || needless ? job.message : await storeChange(tx, job.message, job.change.edit);
  const answer =
    changed && !refusal
      ? { messages: [toMessage(changed)] }
      : { messages: [], refusal: refusal ?? errors.notFound("message").refusal };
  tx.afterCommit(() => gate.answer(job.change, answer));
}
