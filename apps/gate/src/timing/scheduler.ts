import { failAgentsQueue } from "@switchboard/core/conversations/control";
import type { Id } from "@switchboard/shared/contract/ids";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { type SendItem, sendLane } from "@switchboard/shared/lanes/names";
import { append } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import type { ConversationRow } from "@switchboard/shared/store/conversations";
import { byPrimaryKey } from "@switchboard/shared/store/database";
import { type Transaction, transact } from "@switchboard/shared/store/transaction";
import { repeat } from "@switchboard/shared/util/async";

const BATCH = 500;
/** When to look again at what is due in a conversation that someone else had locked. */
const LOCKED_MS = 50;

export interface Scheduler extends Role {
  /** Says that a message was scheduled or moved. */
  look(): void;
}

/** Puts scheduled messages in their lanes when they are due. Every gate sweeps, and sets a timer for the next one. */
export function startScheduler(runtime: Runtime): Scheduler {
  const { sql, clock, tempo } = runtime;
  let timer: NodeJS.Timeout | undefined;

  async function check() {
    clearTimeout(timer);
    const [next] = await sql<
      { send_at: Date }[]
    >`select send_at from messages where scheduled order by send_at limit 1`;
    if (!next) return;
    let waitMs = next.send_at.getTime() - clock.now();
    if (waitMs <= 0) waitMs = (await transact(runtime, release)) > 0 ? 0 : LOCKED_MS;
    if (waitMs < tempo.sweepMs) timer = setTimeout(sweep.trigger, waitMs);
  }

  const sweep = repeat(tempo.sweepMs, check, warnSparingly(runtime.log, "Scheduled messages could not be checked"));
  return {
    look: sweep.trigger,
    async stop() {
      await sweep.stop();
      clearTimeout(timer);
    },
  };
}

/** The conversation's lock keeps two gates from mixing up its order, and a change from meeting a message halfway. */
async function release(tx: Transaction): Promise<number> {
  const { sql } = tx;
  const locked = await sql<ConversationRow[]>`
    select * from conversations where id = any(array(
      select conversation_id from messages where scheduled and send_at <= ${iso(tx.now)} order by send_at, id limit ${BATCH}))
    for no key update skip locked`;
  const due = await sql<
    { id: Id<"msg">; app_id: Id<"app">; sender_id: Id<"snd">; conversation_id: Id<"conv">; send_at: Date }[]
  >`
    with released as (
      update messages set scheduled = null where id = any(array(
        select id from messages
        where scheduled and send_at <= ${iso(tx.now)} and conversation_id = any(${locked.map(({ id }) => id)}::text[])
        order by send_at, id limit ${BATCH}))
      returning id, app_id, conversation_id, send_at)
    select *, (select sender_id from conversations where id = conversation_id and ${byPrimaryKey(tx.sql)})
    from released order by send_at, id`;
  enqueue(
    tx,
    due.map(({ id, app_id, sender_id, conversation_id, send_at }) => ({
      lane: sendLane(app_id, sender_id, conversation_id),
      item: { message: id, dueAt: send_at.getTime() } satisfies SendItem,
    })),
  );
  // Behind a person's message, the agent's would wait out the hand-back and then leave.
  const withPeople = locked.filter(({ control }) => control === "human");
  const failures = await Promise.all(withPeople.map((conversation) => failAgentsQueue(tx, conversation)));
  await append(tx, failures.flat());
  return due.length;
}

/** Keeps a conversation's scheduled messages from falling due until the transaction ends. */
export async function holdSchedule({ sql }: Transaction, conversation: Id<"conv">): Promise<void> {
  await sql`select from conversations where id = ${conversation} for no key update`;
}
