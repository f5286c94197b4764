import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { about, type ConversationFacts } from "../conversations/facts.ts";
import { waitingFrom } from "../lanes/queries.ts";
import { receivedFrom } from "../log/queries.ts";
import { channelKey } from "./messages.ts";

/** What this rule reads of an item in an inbound lane. */
interface Waiting {
  inbound: { kind: string; channelMessageId?: string; editOf?: string };
}

/**
 * - `latest`: its writer has written nothing since. What others say in a group does not count.
 * - `superseded`: they have, if only in a message that still waits for a download.
 * - `unsettled`: something of theirs waits that may or may not become a message, such as an edit.
 */
type Freshness = "latest" | "superseded" | "unsettled";

/** The log decides, since it is in the order that the agent saw. Message ids follow each poller's own clock. */
export async function freshnessOf(
  sql: Queryable,
  conversation: ConversationFacts,
  message: Id<"msg">,
): Promise<Freshness> {
  // One statement, or a message could pass unseen from the lane to the log.
  const [found] = await sql<{ last: string | null; quiet: boolean | null; waiting: Waiting[] | null }[]>`
    select m.quiet,
      (select body from (${receivedFrom(sql, sql`c.id`, sql`c.writer`, sql`order by id desc limit 1`)}) e) as last,
      (select json_agg(item) from ${waitingFrom(sql, sql`c.id`, sql`c.writer`)} i) as waiting
    from (select) one left join messages m on ${conversation.kind === "group"} and m.id = ${message},
      lateral (select ${conversation.id}::text as id, coalesce(m.from_id, '') as writer) c`;
  const { last, quiet, waiting } = found ?? {};
  const latest = last ? JSON.parse(last).data.message.id : message;
  // One that was kept as context is not in the log.
  if (quiet ? latest > message : latest !== message) return "superseded";

  const pending = (waiting ?? []).map(({ inbound }) => inbound).filter(({ kind }) => kind !== "reaction");
  if (pending.length === 0) return "latest";
  const keys = pending.flatMap(({ kind, editOf, channelMessageId = "" }) =>
    kind === "message" && !editOf ? channelKey(conversation.id, channelMessageId) : [],
  );
  // A channel may report a message twice.
  const repeats = await sql`
    select from messages
    where conversation_id || '/' || channel_message_id = any(${keys}::text[]) and channel_message_id is not null`;
  return new Set(keys).size > repeats.count ? "superseded" : "unsettled";
}

/** Judges an `if_latest` that a caller gave, on a send or a gesture. What is unsettled passes. */
export async function checkLatest(
  sql: Queryable,
  conversation: ConversationFacts,
  id: Id<"msg">,
): Promise<ServiceError | undefined> {
  const [[named], freshness] = await Promise.all([
    sql<
      { direction: string }[]
    >`select direction from messages where id = ${id} and conversation_id = ${conversation.id}`,
    freshnessOf(sql, conversation, id),
  ]);
  if (!named) return errors.notFound("message in this conversation", "if_latest");
  if (named.direction !== "in") {
    return errors.invalid("if_latest", "is a message of the app's", "Name the contact's message that this answers.");
  }
  return freshness === "superseded" ? errors.superseded(about(conversation)) : undefined;
}
