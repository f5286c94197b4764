import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { about, type ConversationFacts } from "../conversations/facts.ts";
import { channelKey } from "./messages.ts";

/** A message that a send's `if_latest` names. */
export interface Named {
  conversation: ConversationFacts;
  message: Id<"msg">;
}

interface Facts {
  /** Null if the conversation has no such message. */
  direction: "in" | "out" | null;
  quiet: boolean | null;
  latest: Id<"msg"> | null;
  /** What of its writer's is in the inbound lane. */
  waiting: { kind: string; channelMessageId?: string; editOf?: string }[];
}

/**
 * - `latest`: its writer has written nothing since. What others say in a group does not count.
 * - `superseded`: they have, if only in a message that still waits for a download.
 * - `unsettled`: something of theirs waits that may or may not become a message, such as an edit.
 */
export type Freshness = "latest" | "superseded" | "unsettled";

/** The log decides, since it is in the order that the agent saw. Message ids follow each poller's own clock. */
export async function readFreshness(tx: Transaction, named: Named[]) {
  if (named.length === 0) return [];
  const wanted = named.map(({ conversation, message }) => ({ conversation: conversation.id, message }));
  const found = await tx.read<Facts[]>("read_freshness", wanted);

  return Promise.all(
    found.map(async (facts, index) => ({
      direction: facts.direction,
      freshness: await judge(tx.sql, named[index] as Named, facts),
    })),
  );
}

async function judge(sql: Queryable, { conversation, message }: Named, facts: Facts): Promise<Freshness> {
  const { quiet, waiting } = facts;
  const latest = facts.latest ?? message;
  // One that was kept as context is not in the log.
  if (quiet ? latest > message : latest !== message) return "superseded";

  const pending = waiting.filter(({ kind }) => kind !== "reaction");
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

/** Judges the `if_latest` that callers gave, in order. What is unsettled passes. */
export async function checkLatest(tx: Transaction, named: Named[]): Promise<(ServiceError | undefined)[]> {
  return (await readFreshness(tx, named)).map(({ direction, freshness }, index) => {
    if (!direction) return errors.notFound("message in this conversation", "if_latest");
    if (direction !== "in") {
      return errors.invalid("if_latest", "is a message of the app's", "Name the contact's message that this answers.");
    }
    return freshness === "superseded" ? errors.superseded(about((named[index] as Named).conversation)) : undefined;
  });
}
