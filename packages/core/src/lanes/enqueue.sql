-- Adds items to the ends of their lanes, in the order given. Gives the lanes that it made, by name, with their positions.
-- A new lane whose entry has a token is claimed for `claimant`, or else reserved until `reservation_end`.
create or replace function enqueue(entries json, due timestamptz, claimant text, reservation_end timestamptz)
returns json language plpgsql as $$
declare
  new_lanes json;
begin
  with given as materialized (
    select *, row_number() over (partition by name collate "C" order by nth) = 1 as is_first
    from rows from (json_to_recordset(entries) as (name text, kind text, app_id text, target text, item json, token text))
      with ordinality g(name, kind, app_id, target, item, token, nth)),
  made as (
    insert into lanes (name, kind, app_id, target, item, due_at, token, owner, reserved_until)
    select name, kind, app_id, target, item, due, token, case when token is not null then claimant end, reservation_end
    from given where is_first order by name collate "C"
    -- DO UPDATE locks a lane that exists even when it changes nothing. With DO NOTHING its worker could
    -- find nothing behind its head, and delete it under the new items.
    on conflict (name) do update set kind = excluded.kind where false
    returning name, position),
  behind as (
    insert into lane_tails (lane, item)
    select name, item from given where not (name in (select name from made) and is_first) order by nth)
  select json_object_agg(name, position::text) into new_lanes from made;
  return coalesce(new_lanes, '{}');
end $$;
