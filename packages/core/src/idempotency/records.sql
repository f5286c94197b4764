create or replace function has_any_record(keys json) returns boolean language plpgsql as $$
begin
  return exists (
    select from json_to_recordset(keys) k(app_id text, livemode boolean, key text), lateral (
      select from idempotency_records where (app_id, livemode, key) = (k.app_id, k.livemode, k.key) limit 1) r);
end $$;

-- Fails with a unique violation if another request took one of the keys first.
create or replace function insert_records(records json, expiry timestamptz) returns void language plpgsql as $$
begin
  insert into idempotency_records (app_id, livemode, key, fingerprint, request_id, status, body, conversation_id, expires_at)
  select app_id, livemode, key, fingerprint, request_id, status, body, conversation_id, expiry
  from json_populate_recordset(null::idempotency_records, records) order by app_id, key;
end $$;
