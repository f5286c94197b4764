-- Moves the cursors of the feeds that are still held, as `assumed` of them must be, and gives their senders.
-- The stored webhooks that were read go with the move.
-- Matching the old cursor too makes a batch harmless to repeat after a commit whose answer was lost.
create or replace function move_cursors(moves json, assumed integer) returns text[] language plpgsql as $$
declare
  held text[];
begin
  with moved as (
    update feeds f set cursor = m.new
    from json_to_recordset(moves) m(sender_id text, token text, old text, new text, pushed bigint[])
    where by_key(f.sender_id, m.sender_id) and f.token = m.token and f.cursor is not distinct from m.old
    returning f.sender_id, m.pushed),
  spent as (
    -- One look-up for each. A join would read the sender's whole backlog, since the statistics show the table as empty.
    delete from pushed_updates where ctid = any(array(
      select place from moved m, unnest(m.pushed) wanted, lateral (
        select ctid as place from pushed_updates where sender_id = m.sender_id and position = wanted limit 1) p)))
  select array(select sender_id from moved) into held;
  perform assume(cardinality(held) >= assumed);
  return held;
end $$;

-- What decides who is heard on each of these senders.
create or replace function read_hearing(ids text[]) returns json language plpgsql as $$
begin
  return array_to_json(array(
    select s from (select id, access, groups, wake_words, vendor_id, address from senders where id = any(ids)) s));
end $$;
