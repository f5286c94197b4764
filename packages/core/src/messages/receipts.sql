-- Merges what is known of each of the channel's ids, and gives the messages that they are now known to concern.
create or replace function store_receipts(given json, now timestamptz) returns text[] language plpgsql as $$
declare
  concerned text[];
begin
  with stored as (
    insert into receipts as r
    -- Whoever holds a sender's secret can name any message, so that counts only for one of that sender's.
    select key, min(message_id) filter (where is_own), min(part) filter (where is_own), bit_or(progress),
      json_agg(refusal) filter (where refusal is not null) -> 0, now
    from json_to_recordset(given) n(key text, message_id text, part integer, progress integer, refusal json)
    left join lateral (
      select starts_with(key, (select sender_id from conversations where id = m.conversation_id) || '/') as is_own
      from messages m where id = n.message_id and direction = 'out' limit 1) named on true
    -- Otherwise its message is erased or too old, and the vendor's id can spell the person's address.
    where message_id is null or is_own is not null
    group by key order by key collate "C"
    on conflict (key) do update set message_id = coalesce(r.message_id, excluded.message_id),
      part = coalesce(r.part, excluded.part), progress = r.progress | excluded.progress,
      refusal = coalesce(r.refusal, excluded.refusal)
    returning message_id)
  select array(select message_id from stored where message_id is not null) into concerned;
  return concerned;
end $$;
