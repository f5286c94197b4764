-- Stores what came of calls to channels. At least `assumed` of the messages must still be queued.
-- If that is none, it gives those that were.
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
  perform assume(cardinality(stored) >= assumed);
  return case when assumed = 0 then stored end;
end $$;
