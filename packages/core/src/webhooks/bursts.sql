-- For a delivery that has yet to join a burst: its writer's messages in the lane, oldest first, and whether one of the
-- conversation's waits for a download. One statement reads both, so a download that ends meanwhile shows in one or the other.
-- An `untouched` delivery was never posted, merged or retried. Any other may have a reply to its name already.
create or replace function read_mergeable(lane text, conversation text, writer text) returns json language plpgsql as $$
begin
  return json_build_object('downloading', exists (select from lane_head(conversation || '/in')), 'messages', array(
    select json_build_object('id', d.id, 'event_id', d.event_id, 'at', d.created_at, 'bytes', octet_length(e.body),
      'untouched', d.attempts = '[]' and d.burst is null and d.reopened_at is null and d.acked_at is null)
    -- It looks further than the longest burst, since events of other types may lie between the messages.
    from items_of(lane, 499) i,
      lateral (select * from webhook_deliveries where id = i.item #>> '{}' limit 1) d,
      lateral (select * from events where app_id = d.app_id and livemode = d.livemode and id = d.event_id limit 1) e
    where d.status = 'pending' and d.merged_into is null and e.type = 'message.received' and e.from_id is not distinct from writer
    order by i.position));
end $$;

-- Fixes bursts before their first attempts, except one of which a delivery was skipped meanwhile. Their lanes must be locked.
create or replace function fix_bursts(bursts json) returns void language plpgsql as $$
begin
  update webhook_deliveries d set burst = case when d.id = carrier then events end, merged_into = nullif(carrier, d.id)
  from (select *, ids[cardinality(ids)] as carrier from json_to_recordset(bursts) b(ids text[], events text[])) b
  where d.id = any(ids) and (select bool_and(status = 'pending') from webhook_deliveries where id = any(ids));
end $$;

-- Gives the deliveries that were merged into these the same status, since they are in no lane. Returns their events.
create or replace function sync_merged(carriers text[]) returns setof text language plpgsql as $$
begin
  return query
  with carrier as materialized (select id, status, skipped_at, burst from webhook_deliveries where id = any(carriers))
  update webhook_deliveries d set status = c.status, skipped_at = c.skipped_at from carrier c
  where d.event_id = any(c.burst) and d.merged_into = c.id and d.status <> c.status
  returning d.event_id::text collate "default";
end $$;

-- Copies the new status of deliveries to those that were merged into them, and to the events of both.
create or replace function spread_status(ids text[]) returns void language plpgsql as $$
declare
  merged text[] := array(select sync_merged(ids));
begin
  perform refresh_webhook_status(merged || array(select event_id from webhook_deliveries where id = any(ids)));
end $$;
