import type { Channels } from "@switchboard/channels/channels";
import type { Id } from "@switchboard/shared/contract/ids";
import { DAY, HOUR } from "@switchboard/shared/contract/limits";
import type { EventDraft } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { MessageRow } from "@switchboard/shared/store/messages";
import { throttle } from "@switchboard/shared/store/sender-status";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { groupBy } from "@switchboard/shared/util/collections";
import type { Route } from "../route.ts";
import { abuse, type Signals } from "../rules/abuse.ts";
import type { Facts, Start } from "../rules/rule.ts";

// Budgets are counted from the stored starts under a lock on the account. Starts are few by design,
// and this way the count is exact and an emptied Redis cannot reset it.

interface StartRow {
  account_id: Id<"acct">;
  sender_id: Id<"snd">;
  conversation_id: Id<"conv">;
  created_at: Date;
}

/** Locks the accounts and senders that these routes would start from, and tells what each start would face. */
export async function lockBudgets(tx: Transaction, channels: Channels, routes: Route[]): Promise<Map<Route, Start>> {
  if (routes.length === 0) return new Map();
  const { sql, now } = tx;
  const { config } = tx.runtime;
  const apps = await sql<{ id: Id<"app">; account_id: Id<"acct"> }[]>`
    select p.id, p.account_id from apps p join accounts a on a.id = p.account_id
    where p.id = any(${routes.map(({ app_id }) => app_id)}::text[]) order by a.id for no key update of a`;
  const [, recent] = await sql.batch([
    sql`select from senders where id = any(${routes.map(({ sender_id }) => sender_id)}::text[]) order by id for no key update`,
    sql<StartRow[]>`
      select account_id, sender_id, conversation_id, created_at from starts
      where account_id = any(${apps.map(({ account_id }) => account_id)}::text[]) and created_at > ${iso(now - DAY)}
      order by created_at`,
  ]);
  const counted = new Set(recent.map(({ conversation_id }) => conversation_id));
  const limits = {
    hour: config.newContactsPerHour,
    day: config.newContactsPerDay,
    plan: config.freePlanNewContactsPerDay,
  };
  const timesOf = (matches: (row: StartRow) => boolean) =>
    recent.filter(matches).map((row) => row.created_at.getTime());

  const starts = new Map<Route, Start>();
  for (const [sender, ofSender] of groupBy(routes, ({ sender_id }) => sender_id)) {
    const [{ app_id, channel }] = ofSender;
    const account = apps.find(({ id }) => id === app_id)?.account_id;
    if (!account) throw new Error(`${app_id} has no account`);
    const day = timesOf((row) => row.sender_id === sender);
    const spent = {
      day,
      hour: day.filter((time) => time > now - HOUR),
      plan: timesOf((row) => row.account_id === account),
    };
    const { warmsUp = false } = channels.get(channel).traits;
    for (const route of ofSender)
      starts.set(route, { account, counted: counted.has(route.id), warmsUp, limits, spent });
  }
  return starts;
}

/** Spends budget on an accepted start. If that trips an abuse signal, this start still goes and the next does not. */
export async function recordStart(
  tx: Transaction,
  channels: Channels,
  facts: Facts,
  first: MessageRow,
): Promise<EventDraft[]> {
  const { sql, now } = tx;
  const { route, sender, start } = facts;
  if (!start || start.counted) return [];
  // Letter case and spacing do not make a text another.
  const said = first.content.type === "text" ? first.content.text : JSON.stringify(first.content);
  const content = digest(said.toLowerCase().replace(/\s+/g, ""));
  const since = Math.max(now - DAY, sender.signals_from?.getTime() ?? 0);
  const [, [signals = {}]] = await sql.batch([
    sql`
      insert into starts values (${route.id}, ${sender.id}, ${start.account}, ${content}, ${iso(now)})
      on conflict (conversation_id) do update set content_digest = excluded.content_digest, created_at = excluded.created_at`,
    sql<Signals[]>`
      select count(*) filter (where s.created_at > ${iso(now - HOUR)} and content_digest = ${content})::int as "sameContent",
        count(*) filter (where s.created_at <= ${iso(now - HOUR)})::int as starts,
        count(c.last_inbound_at) filter (where s.created_at <= ${iso(now - HOUR)})::int as answered
      from starts s left join conversations c on c.id = s.conversation_id
      where s.account_id = ${start.account} and s.sender_id = ${sender.id} and s.created_at > ${iso(since)}`,
  ]);
  const reason = abuse(signals);
  return reason ? throttle(tx, channels, sender.id, reason) : [];
}
