-- A list that is filtered for something rare must not read everything else to find it.
create index events_by_type on events (type, app_id, livemode, id);
create index webhook_deliveries_by_endpoint on webhook_deliveries (endpoint_id, id);
-- On an expression, so that no other statement that names a status is planned onto it.
create index webhook_deliveries_undelivered on webhook_deliveries (nullif(status, 'delivered'), app_id, livemode, id)
  where nullif(status, 'delivered') is not null;
