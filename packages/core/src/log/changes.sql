-- Sets `webhook_status` on events, from all of their deliveries.
create or replace function refresh_webhook_status(event_ids text[]) returns void language plpgsql as $$
begin
  -- Otherwise the plan may walk a whole index that is in the apps' order, to spare itself a sort.
  with deliveries as materialized (select app_id, livemode, event_id, status from webhook_deliveries where event_id = any(event_ids))
  update events e set webhook_failed = m.failed
  from (select app_id, livemode, event_id, bool_or(status = 'failed') as failed from deliveries group by 1, 2, 3) m
  where by_key(e.app_id, m.app_id) and e.livemode = m.livemode and e.id = m.event_id and e.webhook_failed <> m.failed;
end $$;
