-- Sets `webhook_status` on events, from all of their deliveries.
create or replace function refresh_webhook_status(event_ids text[]) returns void language plpgsql as $$
begin
  update events e set webhook_failed = m.failed from (
    select app_id, livemode, event_id, bool_or(status = 'failed') as failed from webhook_deliveries
    where event_id = any(event_ids) group by 1, 2, 3) m
  where e.app_id = m.app_id and e.livemode = m.livemode and by_key(e.id, m.event_id) and e.webhook_failed <> m.failed;
end $$;
