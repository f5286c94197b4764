-- Makes postponed lanes due. One that is being worked is marked, so that its worker does not postpone it for a reason that has passed.
create or replace function hurry_lanes(names text[], due timestamptz) returns json language plpgsql as $$
declare
  woken json;
begin
  with changed as (
    update lanes set due_at = least(due_at, due), hurried = token is not null
    where name = any(array(select name from lanes where name = any(names) order by name for update))
    returning name, kind, app_id, target)
  select coalesce(json_agg(changed), '[]') into woken from changed;
  return woken;
end $$;
