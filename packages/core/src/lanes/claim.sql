-- A lane is free if its owner has died, or if it has none and is reserved for nobody else.
create or replace function is_claimable(l lanes, now timestamptz, living text[], reservations text[])
returns boolean language sql stable as $$
  select l.due_at <= now and case
    when l.owner is not null then l.owner <> all(living)
    else l.token is null or l.reserved_until < now() or l.token = any(reservations) end
$$;

-- Claims those of the lanes that are due and free, and gives their heads. One that is not `ours` was locked by a writer.
create or replace function claim_lanes(names text[], reservations text[], claimant text, claim text, now timestamptz)
returns json language plpgsql as $$
begin
  update lanes set owner = claimant, token = claim, hurried = false, interrupted = interrupted or owner is not null
  where name = any(array(
    select name from lanes l
    where name = any(names) and token is distinct from claim
      and is_claimable(l, now, array(select id from workers), reservations)
    for no key update skip locked));
  return array_to_json(array(
    select matched from (
      select name, token = claim as ours, interrupted, position::text, item from lanes l
      where name = any(names) and (token = claim or is_claimable(l, now, array(select id from workers), reservations))) matched));
end $$;

-- The longest-due free lanes of each target. It hops from target to target, so that one's backlog hides no other.
create or replace function find_due_lanes(of_kind text, now timestamptz, page integer, crowded text[], few integer)
returns json language plpgsql as $$
begin
  return array_to_json(array(
    with recursive targets as (
      (select target from lanes where kind = of_kind order by target limit 1)
      union all
      select (select target from lanes where kind = of_kind and target > t.target order by target limit 1)
      from targets t where t.target is not null)
    select due from targets t, lateral (
      select name, kind, app_id, target from lanes l
      where kind = of_kind and target = t.target and is_claimable(l, now, array(select id from workers), '{}')
      order by due_at limit case when t.target = any(crowded) then few else page end) due));
end $$;
