-- The planner goes by statistics, which know nothing of a new app and show the lane tables as empty. It then takes an index
-- that many rows share for one that finds a single row. These two say what is meant. They cost nothing, since Postgres
-- puts their text in place of the call. test/query-plans.test.ts counts the rows that are read.

-- A condition that is only checked on rows that the other conditions have found, and never chooses the index.
create or replace function as_filter(condition boolean) returns boolean language sql immutable as $$
  select coalesce(condition, false)
$$;

-- `key = value` in a join, as one look-up for each value. With a plain `=` the plan may walk the key's whole index.
-- The key must be its index's first column, or it may be checked only as a filter.
-- With `order by key desc, id desc` it also finds a key's newest rows, where `=` may walk back through all ids.
create or replace function by_key(key text, value text) returns boolean language sql immutable as $$
  select key = any(array[value])
$$;
