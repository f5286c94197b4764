import { failAgentsQueue } from "@switchboard/core/conversations/control";
import { failQueued } from "@switchboard/core/set-aside/fail-queued";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { ChannelName } from "@switchboard/shared/contract/resources";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { type SendItem, sendLane } from "@switchboard/shared/lanes/names";
import { append } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import type { ConversationRow } from "@switchboard/shared/store/conversations";
import { byPrimaryKey, type Queryable, rows } from "@switchboard/shared/store/database";
import { type Transaction, transact } from "@switchboard/shared/store/transaction";
import { repeat } from "@switchboard/shared/util/async";
import { indexBy } from "@switchboard/shared/util/collections";
import type { Pacer } from "../pacer.ts";

const BATCH = 500;
/** How soon to look again while due messages wait for their sender's rate, or for a conversation that was locked. */
const TICK_MS = 50;

export interface Scheduler extends Role {
  /** Says that a message was scheduled or moved. */
  look(): void;
}

interface Due {
  id: Id<"msg">;
  conversation_id: Id<"conv">;
  sender: { id: Id<"snd">; channel: ChannelName };
}

/**
 * Puts scheduled messages in their lanes when they are due, and no faster than their senders have room for. Until then
 * they wait in a line for each sender and app, where no answer has to queue behind them. Every gate sweeps.
 */
export function startScheduler(runtime: Runtime, pacer: Pacer): Scheduler {
  const { sql, clock, tempo } = runtime;
  let timer: NodeJS.Timeout | undefined;

  /** Gives how long it is until there may be more to release. */
  async function releaseSome(): Promise<number> {
    const due = await readLines(sql, pacer);
    if (due.length === 0) return tempo.sweepMs;
    const waits = await pacer.admitScheduled(due.map(({ sender }) => sender));
    const admitted = due.filter((_, index) => waits[index] === 0);
    const released = admitted.length > 0 ? await transact(runtime, (tx) => release(tx, admitted)) : 0;
    if (released < admitted.length) return TICK_MS;
    return released === due.length ? 0 : Math.max(TICK_MS, Math.min(...waits) - TICK_MS);
  }

  async function check() {
    clearTimeout(timer);
    const [{ next, lined_up }] = await sql<[{ next: Date | null; lined_up: string | null }]>`
      select (select min(send_at) from messages where scheduled and ${lineOf(sql)} = '') as next,
        (select min(${lineOf(sql)}) from messages where scheduled and ${lineOf(sql)} > '') as lined_up`;
    let waitMs = (next?.getTime() ?? Number.POSITIVE_INFINITY) - clock.now();
    if (waitMs <= 0) await lineUp(sql, clock.now());
    if (waitMs <= 0 || lined_up) waitMs = Math.min(waitMs, await releaseSome());
    if (waitMs < tempo.sweepMs) timer = setTimeout(sweep.trigger, Math.max(0, waitMs));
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

/** As the index has it: empty until a message is due. */
const lineOf = (sql: Queryable) => sql`coalesce(due_in, '')`;

/** Two gates wait for each other here rather than skip, or a later message could get in line first. */
async function lineUp(sql: Queryable, now: number): Promise<void> {
  await sql`
    update messages set due_in = coalesce((
      select sender_id || '/' || app_id from conversations where id = conversation_id and ${byPrimaryKey(sql)}), 'erased')
    where id = any(array(
      select id from messages m where scheduled and ${lineOf(sql)} = '' and send_at <= ${iso(now)}
      order by send_at, id limit ${BATCH} for no key update))`;
}

/** The first messages of every line. The lines take turns, and so do the apps on a shared sender. */
async function readLines(sql: Queryable, pacer: Pacer): Promise<Due[]> {
  const atOnce = ChannelName.options.map((channel) => ({
    channel,
    most: Math.min(BATCH, pacer.scheduledAtOnce(channel)),
  }));
  return sql<Due[]>`
    with recursive lines(line) as (
      select '' collate "C" union all
      select (select min(${lineOf(sql)}) from messages where scheduled and ${lineOf(sql)} > line) from lines where line is not null)
    select m.id, m.conversation_id, json_build_object('id', s.id, 'channel', s.channel) as sender
    from lines, lateral (select id, channel from senders where id = split_part(line, '/', 1) limit 1) s, lateral (
      select id, conversation_id, row_number() over (order by send_at, id) as place from messages
      where scheduled and ${lineOf(sql)} = line order by send_at, id
      limit (select most from json_to_recordset(${rows(sql, atOnce)}) c(channel text, most int) where channel = s.channel)) m
    order by m.place, random() limit ${BATCH}`;
}

/** The conversation's lock keeps two gates from mixing up its order, and a change from meeting a message halfway. */
async function release(tx: Transaction, admitted: Due[]): Promise<number> {
  const { sql } = tx;
  const locked = await sql<(ConversationRow & { suspended: boolean })[]>`
    select *, (select status = 'suspended' from apps where id = app_id) as suspended from conversations where id = any(${admitted.map(({ conversation_id }) => conversation_id)}::text[])
    for no key update skip locked`;
  const conversations = indexBy(locked, ({ id }) => id);
  const ids = admitted.flatMap(({ id, conversation_id }) => (conversations.has(conversation_id) ? id : []));
  const due = await sql<{ id: Id<"msg">; conversation_id: Id<"conv">; send_at: Date }[]>`
    with released as (
      update messages set scheduled = null, due_in = null
      where id = any(${ids}::text[]) and scheduled is not distinct from true and due_in is not null
      returning id, conversation_id, send_at)
    select * from released order by send_at, id`;
  // A reminder must not arrive days late, when its app is resumed.
  const isHalted = ({ conversation_id }: (typeof due)[number]) => conversations.get(conversation_id)?.suspended;
  const halted = due.filter(isHalted).map(({ id }) => id);
  enqueue(
    tx,
    due
      .filter((message) => !isHalted(message))
      .map(({ id, conversation_id, send_at }) => {
        const { app_id, sender_id } = conversations.get(conversation_id) as ConversationRow;
        const item: SendItem = { message: id, dueAt: send_at.getTime(), pacedAt: tx.now };
        return { lane: sendLane(app_id, sender_id, conversation_id), item };
      }),
  );
  // Behind a person's message, the agent's would wait out the hand-back and then leave.
  const withPeople = locked.filter(({ control }) => control === "human");
  const failures = await Promise.all(withPeople.map((conversation) => failAgentsQueue(tx, conversation)));
  if (halted.length > 0) await failQueued(tx, halted, errors.appSuspended().refusal);
  await append(tx, failures.flat());
  return due.length;
}

/** Keeps a conversation's scheduled messages from falling due until the transaction ends. */
export async function holdSchedule({ sql }: Transaction, conversation: Id<"conv">): Promise<void> {
  await sql`select from conversations where id = ${conversation} for no key update`;
}
