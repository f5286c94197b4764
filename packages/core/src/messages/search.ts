import { type Id, timePart } from "@switchboard/shared/contract/ids";
import type { Database, Queryable } from "@switchboard/shared/postgres/database";
import { withTextIndexes } from "@switchboard/shared/postgres/planner";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Fragment } from "postgres";
import { decodeTime } from "ulid";
import { isBeingErased } from "../erasures/erasures.ts";
import type { Reader } from "../paging/page-room.ts";
import { type PageRequest, readPage } from "../paging/pages.ts";
import { contactsKnownAs } from "../people/contacts.ts";
import { currentId } from "../people/merged-ids.ts";
import { idsOf } from "../retention/hooks.ts";
import { bulkyMessages, type MessageRow } from "./messages.ts";

/** What nine characters of a message's id span. The index has them as an entry. */
const PERIOD_MS = 2 ** 25;
const RECENT_PERIODS = 8;

export interface MessageFilter extends PageRequest {
  q?: string;
  scheduled?: "true";
  conversation?: Id<"conv">;
  contact?: Id<"ct">;
  external_id?: string;
}

/** An app's messages by their words, their person or their schedule, newest first. */
export async function findMessages({ sql, clock }: Runtime, scope: Scope, query: MessageFilter, reader: Reader) {
  const { q, scheduled } = query;
  const conversations = await conversationsOf(sql, scope, query);
  const list = { table: "messages", prefix: "msg", scope, bulky: bulkyMessages(sql, reader) };
  const read = (filter: Fragment, anyOf?: { column: string; values: string[] }) =>
    readPage<MessageRow>(sql, { ...list, anyOf, filter: sql`and not ${isBeingErased(sql)} ${filter}` }, query);

  if (scheduled) {
    const within = conversations ? sql`and conversation_id = any(${conversations}::text[])` : sql``;
    return read(sql`and scheduled ${within} ${q ? sql`and ${hasTerms(sql, await readTerms(sql, q))}` : sql``}`);
  }
  if (!q) return read(sql``, { column: "conversation_id", values: conversations ?? [] });
  const ids = await searchIds(sql, scope, await readTerms(sql, q), conversations, query, clock.now());
  return read(sql`and id = any(${ids}::text[])`);
}

/** Gives nothing if the query names nobody. */
async function conversationsOf(sql: Queryable, scope: Scope, { conversation, contact, external_id }: MessageFilter) {
  if (!conversation && !contact && !external_id) return undefined;
  const found = await sql<{ id: string }[]>`
    select id from conversations where as_filter(${inScope(sql, scope)})
      ${conversation ? sql`and id = ${conversation}` : sql``}
      ${contact ? sql`and contact_id = ${currentId(sql, contact)}` : sql``}
      ${external_id ? sql`and contact_id = any(${contactsKnownAs(sql, scope, external_id)})` : sql``}`;
  return idsOf(found);
}

/** What was typed between spaces, as the index spells it. A term such as `2026-0042` or 東京 has several words. */
async function readTerms(sql: Queryable, q: string): Promise<string[]> {
  const terms = await sql<{ term: string }[]>`select search_text(unnest(${q.split(/\s+/)}::text[])) as term`;
  return terms.flatMap(({ term }) => term || []);
}

const hasTerms = (sql: Queryable, terms: string[]) => sql`
  ' ' || search_text(message_text(content)) || ' ' like all(${terms.map((term) => `% ${term} %`)}::text[])`;

/** One id more than the page holds. */
async function searchIds(
  pool: Database,
  { app_id, livemode }: Scope,
  terms: string[],
  conversations: string[] | undefined,
  { after, before, limit }: PageRequest,
  now: number,
): Promise<string[]> {
  if (terms.length === 0) return [];
  const words = terms.flatMap((term) => term.split(" "));
  const phrases = terms.filter((term) => term.includes(" "));

  return withTextIndexes(pool, async (sql) => {
    const entries = sql`(message_entries(id, app_id, livemode, conversation_id, content) collate "C")`;
    // The index knows no order of words, so phrases are checked afterwards, and only until the page is full.
    const search = (anyOf: string[] | undefined) => sql<{ id: string }[]>`
      select id from (
        select id from messages
        where status not in ('queued', 'unsent', 'abandoned')
          and ${entries} @> (${words}::text[] || search_scope(${app_id}, ${livemode}))
          ${anyOf ? sql`and ${entries} && ${anyOf}::text[]` : sql``}
          and as_filter(id < ${after ?? "~"} and id > ${before ?? ""})
        order by id ${before ? sql`asc` : sql`desc`} limit ${phrases.length > 0 ? null : limit + 1}) found
      where ${phrases.length > 0 ? sql`(select ${hasTerms(sql, phrases)} from messages where id = found.id)` : sql`true`}
      limit ${limit + 1}`;
    if (conversations || before) return idsOf(await search(conversations));
    // A common word fills the page from the last days, which spares reading all its older messages.
    const recent = await search(
      periodsUpTo(
        after && /^msg_[0-7][0-9A-HJKMNP-TV-Z]{25}$/.test(after) ? decodeTime(after.slice(4)) : now + PERIOD_MS,
      ),
    );
    return idsOf(recent.length > limit ? recent : await search(undefined));
  });
}

const periodsUpTo = (time: number) =>
  Array.from(
    { length: RECENT_PERIODS },
    (_, back) => `msg_${timePart(Math.max(0, time - back * PERIOD_MS)).slice(0, 5)}`,
  );
