import { timePart } from "@switchboard/shared/contract/ids";
import { DAY, MINUTE } from "@switchboard/shared/contract/limits";

const FIRST = [
  "Ada",
  "Björn",
  "Chidi",
  "Dana",
  "Émile",
  "Farah",
  "Goran",
  "Hana",
  "Iker",
  "Jun",
  "Kofi",
  "Lucía",
  "Mei",
];
const LAST = ["Okafor", "Lindqvist", "Tanaka", "Moreau", "Haddad", "Novak", "Silva", "Iyer", "Walsh", "Kim", "Rossi"];
const EXCHANGES = [
  ["Hi, where is my order?", "It left the warehouse this morning and arrives tomorrow."],
  ["Can I move my booking to Friday?", "Done: Friday at 14:30."],
  ["Do you ship to Portugal?", "We do. It takes three to five days."],
  ["The code you sent has expired", "Sorry about that. A new one is on its way."],
  ["Thanks, that worked 🎉", "Glad to hear it!"],
];

const idAt = (prefix, time, tail) => `${prefix}_${timePart(time)}${tail}`;

/**
 * Fills an app with `count` people, who each wrote once within the last `days`, more of them lately. Of every 20, one
 * has no answer and one an answer that failed; the others were answered in 0.4 to 4.3 s. Person 0 wrote last.
 * Live mode needs a sender first. Gives the people, each with `{conversation, name, username, at, outcome, replyMs}`.
 */
export async function crowd(cluster, app, count, { mode = "test", days = 29 } = {}) {
  const { sql } = cluster;
  const livemode = mode === "live";
  const [sender] = await sql`
    select id, channel from senders where ${livemode ? sql`app_id = ${app}` : sql`app_id is null`}
    order by channel <> 'telegram' limit 1`;
  const newest = cluster.clock.now() - MINUTE;
  const batch = Math.floor(Math.random() * 1e8);
  const people = Array.from({ length: count }, (_, n) => {
    const at = newest - n - Math.floor((n / count) ** 2 * days * DAY);
    const tail = String(batch).padStart(8, "0") + String(n).padStart(8, "0");
    const replyMs = 400 + ((n * 37) % 40) * 100;
    const [question, answer] = EXCHANGES[n % EXCHANGES.length];
    return {
      conversation: idAt("conv", at, tail),
      name: `${FIRST[n % FIRST.length]} ${LAST[n % LAST.length]}`,
      username: `person_${n}`,
      outcome: { 7: "unanswered", 13: "failed" }[n % 20] ?? "sent",
      recipient: `9${batch}${n}`,
      asked: idAt("", at, tail),
      answered: idAt("", at + replyMs, `${tail.slice(1)}Z`),
      ...{ at, replyMs, question, answer },
    };
  });
  const error = {
    type: "channel_error",
    message: "The channel refused the message.",
    hint: "Try again later.",
    doc_url: `${cluster.url}/docs/errors`,
    request_id: idAt("req", newest, "0".repeat(16)),
  };

  await sql.begin(async (sql) => {
    await sql`set local statement_timeout = 0`;
    await sql`
      create temp table crowd on commit drop as
      select p.*, ${app}::text as app, ${livemode}::boolean as live, ${sender.id}::text as sender,
        ${sender.channel}::text as channel, 'ct' || asked as contact, to_timestamp(at / 1000.0) as time
      from json_to_recordset(${sql.json(people)}::json) p(conversation text, name text, username text, outcome text,
        recipient text, asked text, answered text, at bigint, "replyMs" int, question text, answer text)`;
    await sql`
      insert into contacts (id, app_id, livemode, channel, recipient, display_name, address, created_at)
      select contact, app, live, channel, recipient, name, json_build_object('user_id', recipient, 'username', username), time
      from crowd`;
    await sql`
      insert into conversations (id, app_id, livemode, channel, sender_id, contact_id, recipient, opted_in, last_inbound_at, created_at)
      select conversation, app, live, channel, sender, contact, recipient, true, time, time from crowd`;
    // The events go below the log's head in `seq`, as history that no reader is waiting for.
    await sql`
      with said as (
        select c.*, s.*, json_build_object('type', 'text', 'text', s.words) as content,
          case when s.status = 'failed' then ${sql.json(error)}::json end as error,
          to_char(s.said_at at time zone 'utc', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') as iso
        from crowd c, lateral (values (asked, 'in', 'received', question, time),
          (answered, 'out', outcome, answer, time + "replyMs" * interval '1 ms')) s(ulid, direction, status, words, said_at)
        where s.status <> 'unanswered'),
      stored as (
        insert into messages (id, app_id, livemode, conversation_id, direction, status, content, error, created_at, updated_at)
        select 'msg' || ulid, app, live, conversation, direction, status, content, error, said_at, said_at from said)
      insert into events (app_id, livemode, id, seq, type, conversation_id, body)
      select app, live, 'evt' || ulid, 0, 'message.' || status, conversation, json_strip_nulls(json_build_object(
        'id', 'evt' || ulid, 'type', 'message.' || status, 'created_at', iso, 'app', app, 'livemode', live,
        'conversation', json_build_object('id', conversation, 'channel', channel, 'sender', sender, 'contact', contact),
        'data', json_build_object('message', json_build_object('id', 'msg' || ulid, 'conversation', conversation,
          'direction', direction, 'status', status, 'content', content, 'livemode', live, 'created_at', iso,
          'updated_at', iso, 'error', error)),
        'timing', json_build_object('received_at', iso, 'stored_at', iso)))::text
      from said`;
    await sql`
      update log_heads h set last_id = (select max(id) from events e where e.app_id = h.app_id and e.livemode = h.livemode)
      where app_id = ${app} and livemode = ${livemode}`;
  });
  return people;
}
