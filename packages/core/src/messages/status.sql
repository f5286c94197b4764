-- Stores what came of calls to channels. At least `assumed` of the messages must still be queued.
-- If that is none, it gives those that were. Otherwise no receipt may be waiting to move one of them further.
create or replace function store_progress(changes json, assumed integer) returns text[] language plpgsql as $$
declare
  stored text[];
begin
  with updated as (
    update messages m set status = c.status, channel_message_id = c.channel_message_id, error = c.error, parts = c.parts,
      delivered_as = coalesce(c.delivered_as, m.delivered_as), doubted_at = c.doubted_at, left_at = c.left_at,
      updated_at = c.updated_at
    from json_to_recordset(changes) c(id text, status text, channel_message_id text, error json, parts json,
      delivered_as json, doubted_at timestamptz, left_at timestamptz, updated_at timestamptz)
    where by_key(m.id, c.id) and m.status = 'queued'
    returning m.id)
  select array(select id from updated) into stored;
  if assumed = 0 then return stored; end if;
  -- A statement of its own, which sees the receipts of whoever last held a message's lock. A `progress` of 1 is only "sent".
  perform assume(cardinality(stored) >= assumed and not exists (
    select from receipts r, lateral (select status from messages where id = r.message_id limit 1) m
    where message_id = any(stored) and message_id is not null
      and (status = 'failed' or status = 'sent' and (progress > 1 or refusal is not null))));
  return null;
end $$;
