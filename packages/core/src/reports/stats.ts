import type { Stats, StatsRange, StatsTotals } from "@switchboard/shared/contract/admin";
import { timePart } from "@switchboard/shared/contract/ids";
import { DAY, HOUR, MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";

const RANGES = {
  "1h": { bucketMs: MINUTE, count: 60 },
  "24h": { bucketMs: HOUR, count: 24 },
  "7d": { bucketMs: 6 * HOUR, count: 28 },
  "30d": { bucketMs: DAY, count: 30 },
} satisfies Record<StatsRange, unknown>;

/** Nothing is counted as it happens, so this bounds the cost: of a busier range, only the newest rows are read. */
const MAX_ROWS = 100_000;

const RETRY_DAYS = 3;

interface Span {
  scope: Scope;
  /** The first bucket's start. */
  start: number;
  bucketMs: number;
  /** Where counting begins. */
  from: number;
}

/** A null bucket is the total. */
type Counted = { bucket: number | null } & Partial<Record<keyof StatsTotals, number | null>>;

export async function readStats(sql: Queryable, scope: Scope, range: StatsRange, now: number, maxRows = MAX_ROWS) {
  const { bucketMs, count } = RANGES[range];
  const start = (Math.floor(now / bucketMs) - count + 1) * bucketMs;
  const [{ overflow }] = await sql<[{ overflow: number | null }]>`
    select max(${timeOfId(sql)})::float8 as overflow from (
      (select id from events where ${since(sql, scope, "evt", start)} order by id desc offset ${maxRows} limit 1) union all
      (select id from webhook_deliveries where ${since(sql, scope, "dlv", start)} order by id desc offset ${maxRows} limit 1)) it`;
  const span = { scope, start, bucketMs, from: overflow === null ? start : overflow + 1 };
  const [messages, webhooks] = await Promise.all([countMessages(sql, span), countWebhookFailures(sql, span, maxRows)]);

  function totalsOf(bucket: number | null): StatsTotals {
    const counted = messages.find((row) => row.bucket === bucket);
    return {
      received: counted?.received ?? 0,
      sent: counted?.sent ?? 0,
      failed: counted?.failed ?? 0,
      webhook_failures: webhooks.find((row) => row.bucket === bucket)?.webhook_failures ?? 0,
      reply_p50_ms: counted?.reply_p50_ms ?? undefined,
      reply_p95_ms: counted?.reply_p95_ms ?? undefined,
    };
  }
  return {
    bucket_seconds: bucketMs / SECOND,
    buckets: Array.from({ length: count }, (_, index) => ({ at: iso(start + index * bucketMs), ...totalsOf(index) })),
    totals: totalsOf(null),
    counted_from: overflow === null ? undefined : iso(span.from),
  } satisfies Stats;
}

/** The time to reply runs from a person's latest message to the first unscheduled send that follows it. */
function countMessages(sql: Queryable, span: Span) {
  return sql<Counted[]>`
    with logged as materialized (
      select id, type, conversation_id, ${timeOfId(sql)} as at,
        case when type = 'message.sent' and strpos(body, '"send_at":') > 0
          then body::json #> '{data,message,send_at}' is not null else type = 'message.failed' end as is_aside,
        substr(body, strpos(body, 'msg_'), 30) as message
      from events
      where ${since(sql, span.scope, "evt", span.from)} and type in ('message.received', 'message.sent', 'message.failed')),
    -- A message that a receipt failed was sent first, and counts once, as it ended.
    timed as (select distinct on (message) * from logged order by message, id desc),
    paired as (
      select type, ${bucketOf(sql, span)} as bucket,
        case when type = 'message.sent' and not is_aside and lag(type) over turns = 'message.received' then at - lag(at) over turns end as reply_ms
      from timed window turns as (partition by conversation_id, is_aside order by id))
    select bucket,
      count(*) filter (where type = 'message.received')::int as received,
      count(*) filter (where type = 'message.sent')::int as sent,
      count(*) filter (where type = 'message.failed')::int as failed,
      percentile_disc(0.5) within group (order by reply_ms)::float8 as reply_p50_ms,
      percentile_disc(0.95) within group (order by reply_ms)::float8 as reply_p95_ms
    from paired group by rollup (bucket)`;
}

/** Attempts go on for days, so the deliveries of the days before the range are read too, and all that are not delivered. */
function countWebhookFailures(sql: Queryable, span: Span, maxRows: number) {
  const earliest = span.from - RETRY_DAYS * DAY;
  return sql<Counted[]>`
    with timed as (
      select (extract(epoch from (attempt ->> 'at')::timestamptz) * 1000)::bigint as at from (
        (select attempts from webhook_deliveries where ${since(sql, span.scope, "dlv", earliest)} order by id desc limit ${maxRows})
        union all
        (select attempts from webhook_deliveries
          where nullif(status, 'delivered') in ('pending', 'failed') and ${inScope(sql, span.scope)}
            and id < ${`dlv_${timePart(earliest)}`} and reopened_at is not null limit ${maxRows})) d,
        jsonb_path_query(attempts, '$[*] ? (@.failure.type() == "string" || @.status_code >= 300)') attempt)
    select bucket, count(*)::int as webhook_failures
    from (select ${bucketOf(sql, span)} as bucket from timed where at >= ${span.from}::bigint) it group by rollup (bucket)`;
}

function since(sql: Queryable, scope: Scope, prefix: "evt" | "dlv", time: number) {
  return sql`${inScope(sql, scope)} and id >= ${`${prefix}_${timePart(time)}`}`;
}

function bucketOf(sql: Queryable, { start, bucketMs }: Span) {
  return sql`((at - ${start}::bigint) / ${bucketMs}::bigint)::int`;
}

/** The ten base-32 digits after a prefix of three letters. Far cheaper than parsing an event's JSON for its time. */
function timeOfId(sql: Queryable) {
  const digit = (n: number) =>
    `(strpos('0123456789ABCDEFGHJKMNPQRSTVWXYZ', substr(id, ${5 + n}, 1)) - 1) * ${32 ** (9 - n)}::bigint`;
  return sql.unsafe(`(${Array.from({ length: 10 }, (_, n) => digit(n)).join(" + ")})`);
}
