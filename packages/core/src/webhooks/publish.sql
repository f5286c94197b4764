-- Logs events, and queues a delivery of each to the endpoints that take it. The first three arguments are those of `append_events`.
-- A delivery's id is `id_start` and its number. With `reserved_ms`, the new lanes of endpoints that neither merge nor hold
-- turns are reserved under their first delivery's id.
create or replace function publish(
  drafts json, bodies text, time_part text, id_start text, now timestamptz, due timestamptz, reserved_ms float)
returns json language plpgsql as $$
declare
  entries json;
  reserving text[];
  new_lanes json;
  log record;
begin
  select json_agg(e), array_agg(distinct target) filter (where token is not null) into entries, reserving
  from (
    select name, 'webhook' as kind, app_id, livemode, target, nth, item, case when reserves then item end as token
    from (
      select d.*, w.id as target, coalesce(d.conversation_id, '') || '/' || w.id as name,
        id_start || upper(lpad(to_hex(row_number() over (order by nth, w.id)), 6, '0')) as item,
        reserved_ms > 0 and coalesce(ack_timeout_seconds, 0) = 0 and coalesce(merge_window_ms, 0) = 0 as reserves
      from rows from (json_to_recordset(drafts) as (app_id text, livemode boolean, type text, conversation_id text))
          with ordinality d(app_id, livemode, type, conversation_id, nth)
      join webhook_endpoints w on by_key(w.app_id, d.app_id)
      where as_filter(w.livemode = d.livemode) and w.status = 'enabled' and d.type = any(w.events)
      order by nth, w.id) planned) e;

  -- Lanes are locked before the logs' heads.
  if entries is not null then
    new_lanes := enqueue(entries, due, null, clock_timestamp() + reserved_ms * interval '1 ms');
  end if;
  log := append_events(drafts, bodies, time_part);
  if entries is not null then
    insert into webhook_deliveries (id, app_id, livemode, endpoint_id, event_id, created_at)
    select item, app_id, livemode, target, log.ids[nth], now
    from json_to_recordset(entries) e(item text, app_id text, livemode boolean, target text, nth integer);
  end if;

  return json_build_object('log', log, 'entries', entries, 'new_lanes', new_lanes,
    'endpoints', case when reserving is not null then array(select read_endpoint(id) from unnest(reserving) id) end);
end $$;
