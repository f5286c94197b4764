-- Moves on the lanes whose claims still hold, and gives what became of each. A finished head makes way for the next item,
-- or goes with its lane. `present` tells whether the step's item was still the head, as `assumed` of those with an outcome must be.
create or replace function move_lanes(names text[], steps json, at_once timestamptz, assumed integer)
returns json language plpgsql as $$
declare
  moved json;
  outcomes integer;
begin
  -- Only a statement after the lock sees the items that were added while it waited.
  perform from lanes where name = any(names) order by name for no key update;

  with held as (
    select s.*, l.position = s.position as present, l.position = s.position and not s.finished as stays,
      l.position as head, l.item, l.hurried, l.interrupted as was_interrupted
    from json_to_recordset(steps) s(index integer, name text, token text, position bigint, finished boolean,
        until timestamptz, rests boolean, in_doubt boolean, has_outcome boolean),
      lateral (select * from lanes where name = s.name and token = s.token limit 1) l),
  moves as materialized (
    select h.*, next.position as next, next.item as next_item, present and finished and next.position is null as ends,
      coalesce(stays and in_doubt, false) as interrupted,
      case when until is null or stays and not hurried then until else at_once end as due_at
    from held h left join lateral (
      select position, item from lane_tails where lane = h.name and present and finished order by position limit 1) next on true),
  ended as (
    delete from lanes where name = any(array(select name from moves where ends))),
  advanced as (
    delete from lane_tails i using moves m where m.next is not null and by_key(i.lane, m.name) and i.position = m.next),
  changed as (
    update lanes l set position = coalesce(m.next, l.position), item = coalesce(m.next_item, l.item),
      faults = case when m.next is null then l.faults else 0 end,
      interrupted = m.interrupted, due_at = coalesce(m.due_at, l.due_at), rests_until = case when m.rests then m.until end,
      owner = case when m.due_at is null then l.owner end, token = case when m.due_at is null then l.token end
    from moves m
    where by_key(l.name, m.name) and not m.ends
      and (m.next is not null or m.due_at is not null or m.interrupted <> m.was_interrupted))
  select count(*) filter (where has_outcome and present),
    json_agg(case when ends then json_build_object('index', index, 'present', true)
      else json_build_object('index', index, 'present', present, 'position', coalesce(next, head)::text,
        'item', coalesce(next_item, item), 'interrupted', interrupted, 'due_at', due_at) end)
  into outcomes, moved from moves;

  perform assume(outcomes >= assumed);
  return coalesce(moved, '[]');
end $$;
