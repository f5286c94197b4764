import type { Answer, Change, ReturnAddress } from "@switchboard/shared/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import type { Edit } from "@switchboard/shared/contract/send";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { type Lane, type SendItem, sendLane } from "@switchboard/shared/lanes/names";
import { hurryLanes } from "@switchboard/shared/lanes/steer";
import { findMessage, type MessageRow, toMessage } from "@switchboard/shared/store/messages";
import { type Transaction, transact } from "@switchboard/shared/store/transaction";
import { planSend, templateFallbackOf } from "../content/plan.ts";
import { type Parsed, readReferences } from "../content/prepare.ts";
import { lookUp, type Situation } from "../intake/lookup.ts";
import { pacing } from "../rules/pacing.ts";
import { barredEdit, barredFrom } from "../rules/rules.ts";
import type { Gate } from "../services.ts";
import { checkFilesLast } from "../timing/intake.ts";
import { move } from "../timing/move.ts";
import { holdSchedule } from "../timing/scheduler.ts";
import { type QueuedChange, type Rewrite, shownIds, storeChange } from "./change.ts";

/** Changes a message on the spot if none of it can have left, and otherwise queues the change behind it. */
export function admitChange(gate: Gate, change: Change, parsed: Parsed, from: ReturnAddress): Promise<Answer> {
  const { scope, edit } = change;
  return transact(gate.runtime, async (tx): Promise<Answer> => {
    const { conversation_id, scheduled } = await getOutbound(tx, change);
    const [situation] = await lookUp(tx, gate.channels, [{ scope, to: { conversation: conversation_id } }]);
    if (!situation || situation instanceof ServiceError) throw situation;
    const { route, sender } = situation;
    const lane = sendLane(route.app_id, route.sender_id, route.id);
    if (scheduled) await holdSchedule(tx, route.id);
    const inHand = await lockLane(tx, lane);
    const message = await getOutbound(tx, change);

    if (change.moveTo) return { messages: [toMessage(await move(tx, situation, message, change.moveTo))] };
    if (!edit && message.status === "unsent") return { messages: [toMessage(message)] };
    checkChangeable(message, edit);
    const untouched = message.status === "queued" && shownIds(message).length === 0 && inHand !== message.id;
    // Keeping a message from leaving is always allowed.
    const barred = edit || message.status !== "queued" ? barredFrom(situation) : undefined;
    if (barred) throw barred;
    const silenced = edit && barredEdit(situation, message);
    if (silenced) throw silenced;
    const rewrite = edit && (await planEdit(gate, tx, situation, message, edit, parsed));
    if (untouched) return { messages: [toMessage((await storeChange(tx, message, rewrite)) ?? message)] };
    const action = edit ? "edit" : "unsend";
    const isAble = gate.channels.get(route.channel).abilities(sender.state).actions[action];
    if (!isAble && message.status !== "queued") throw errors.cannotChange(action);

    const [waitMs] = message.status === "queued" && !edit ? [] : await gate.buckets.take([pacing(route, 1)]);
    if (waitMs) throw errors.paced(waitMs, { sender: sender.id });
    if (!edit && message.status === "queued") {
      await hurryLanes(tx, { lanes: [lane] });
      await tx.sql`update messages set withdrawn = true where id = ${message.id}`;
    }
    const deadline = Date.now() + gate.runtime.tempo.changeDeadlineMs;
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

/** Keeps the lane from moving on, and gives the message that a worker may be sending right now. */
async function lockLane({ sql }: Transaction, { name }: Lane): Promise<string | undefined> {
  const [[lane], [head]] = await sql.batch([
    sql<
      { busy: boolean }[]
    >`select owner is not null or interrupted as busy from lanes where name = ${name} for no key update`,
    sql<{ item: SendItem }[]>`select item from lane_items where lane = ${name} order by position limit 1`,
  ]);
  return lane?.busy && head && "message" in head.item ? head.item.message : undefined;
}

async function planEdit(
  gate: Gate,
  tx: Transaction,
  { route, sender }: Situation,
  message: MessageRow,
  edit: Edit,
  parsed: Parsed,
): Promise<Rewrite> {
  const references = await readReferences(tx, [{ scope: route, sends: [edit] }]);
  const plan = planSend(message.id, edit, {
    channel: gate.channels.get(route.channel),
    route,
    state: sender.state,
    references,
    parsed,
  });
  if (plan instanceof ServiceError) throw plan;
  const outlived = checkFilesLast(message, plan.parts, references.files);
  if (outlived) throw outlived;
  return { content: edit.content, plan, fallback: plan.instead ? undefined : templateFallbackOf(edit) };
}
