import type { Answer, Change, ReturnAddress } from "@switchboard/core/commands/command";
import { lockConversation } from "@switchboard/core/conversations/conversations";
import { findFiles } from "@switchboard/core/files/records";
import { enqueue } from "@switchboard/core/lanes/enqueue";
import { hurryLanes, lockLane } from "@switchboard/core/lanes/manage";
import { sendLane } from "@switchboard/core/lanes/names";
import { type Rewrite, shownIds, storeChange, withdraw } from "@switchboard/core/messages/changes";
import { findMessage, type MessageRow, toMessage } from "@switchboard/core/messages/messages";
import { reschedule } from "@switchboard/core/messages/scheduled";
import { errors } from "@switchboard/shared/contract/errors";
import type { Edit } from "@switchboard/shared/contract/send";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import { loadContexts, type SendContext } from "../context/lookup.ts";
import { pacing } from "../pacing/buckets.ts";
import { planSend, templateFallbackOf } from "../planning/plan.ts";
import { type Parsed, readReferences } from "../planning/references.ts";
import { checkFilesLast, checkTimes } from "../planning/times.ts";
import { barredEdit, barredFrom, expiry } from "../rules/rules.ts";
import type { QueuedChange } from "../send/jobs.ts";
import type { Gate } from "../services.ts";

/** Changes a message on the spot if none of it can have left, and otherwise queues the change behind it. */
export function admitChange(gate: Gate, change: Change, parsed: Parsed, from: ReturnAddress): Promise<Answer> {
  const { scope, edit } = change;
  return transact(gate.runtime, async (tx): Promise<Answer> => {
    const { conversation_id, scheduled } = await getOutbound(tx, change);
    const [context] = await loadContexts(tx, gate.channels, [{ scope, to: { conversation: conversation_id } }]);
    if (!context || context instanceof ServiceError) throw context;
    const { conversation, sender } = context;
    const lane = sendLane(conversation.app_id, conversation.sender_id, conversation.id);
    if (scheduled) await lockConversation(tx, conversation.id);
    const inHand = await lockLane(tx, lane);
    const message = await getOutbound(tx, change);

    if (change.moveTo) return { messages: [toMessage(await move(tx, context, message, change.moveTo))] };
    if (!edit && message.status === "unsent") return { messages: [toMessage(message)] };
    checkChangeable(message, edit);
    const untouched = message.status === "queued" && shownIds(message).length === 0 && inHand !== message.id;
    // Keeping a message from leaving is always allowed.
    const barred = edit || message.status !== "queued" ? barredFrom(context) : undefined;
    if (barred) throw barred;
    const silenced = edit && barredEdit(context, message);
    if (silenced) throw silenced;
    const rewrite = edit && (await planEdit(gate, tx, context, message, edit, parsed));
    if (untouched) return { messages: [toMessage((await storeChange(tx, message, rewrite)) ?? message)] };
    const action = edit ? "edit" : "unsend";
    const isAble = gate.channels.get(conversation.channel).abilities(sender.state).actions[action];
    if (!isAble && message.status !== "queued") throw errors.cannotChange(action);

    const [waitMs] = message.status === "queued" && !edit ? [] : await gate.buckets.take([pacing(conversation, 1)]);
    if (waitMs) throw errors.paced(waitMs, { sender: sender.id });
    if (!edit && message.status === "queued") {
      hurryLanes(tx, [lane]);
      await withdraw(tx.sql, message.id);
    }
    const deadline = Date.now() + gate.runtime.timing.changeDeadlineMs;
    const queued: QueuedChange = {
      message: message.id,
      edit: rewrite,
      deadline,
      answerTo: from.answerTo,
      serial: from.serial,
    };
    enqueue(tx, [{ lane, item: { change: queued } }]);
    return { messages: [], queued: true };
  });
}

async function getOutbound({ sql }: Transaction, { scope, message: id }: Change): Promise<MessageRow> {
  const message = await findMessage(sql, scope, id);
  if (!message) throw errors.notFound("message");
  if (message.direction === "out") return message;
  throw errors.invalid("id", "is a message of the contact's", "Only the app's own messages can be edited or unsent.");
}

function checkChangeable(message: MessageRow, edit: Edit | undefined): void {
  const { status, withdrawn } = message;
  const gone = edit
    ? status === "failed" || status === "unsent" || (withdrawn && status === "queued")
    : status === "failed" && shownIds(message).length === 0;
  if (gone)
    throw errors.invalid(
      "id",
      `is a message that is ${status === "failed" ? status : "unsent"}`,
      "Send a new message.",
    );
}

async function planEdit(
  gate: Gate,
  tx: Transaction,
  { conversation, sender }: SendContext,
  message: MessageRow,
  edit: Edit,
  parsed: Parsed,
): Promise<Rewrite> {
  const references = await readReferences(tx, [{ scope: conversation, sends: [edit] }]);
  const plan = planSend(message.id, edit, {
    channel: gate.channels.get(conversation.channel),
    conversation,
    state: sender.state,
    references,
    parsed,
  });
  if (plan instanceof ServiceError) throw plan;
  const outlived = checkFilesLast(message, plan.parts, references.files);
  if (outlived) throw outlived;
  return { content: edit.content, plan, fallback: plan.instead ? undefined : templateFallbackOf(edit) };
}

/** Gives a scheduled message another time. It must have been read under `lockConversation`. */
async function move(tx: Transaction, context: SendContext, message: MessageRow, to: string) {
  const { sql, now } = tx;
  if (!message.scheduled) throw errors.notScheduled();
  const times = { send_at: new Date(Math.max(Date.parse(to), now)), expires_at: message.expires_at };
  const parts = message.plan ?? [];
  const files = await findFiles(
    sql,
    parts.flatMap(({ file }) => file?.id ?? []),
    now,
  );
  const byId = indexBy(files, ({ id }) => id);
  const breach = expiry(context, message) ?? checkTimes(times, now) ?? checkFilesLast(times, parts, byId);
  if (breach) throw breach;
  return reschedule(tx, message.id, times.send_at);
}
