-- Other folders never name the lane tables. They put these into their own queries.

-- A lane's first item, or no row if it has no work. It is in hand if a worker holds it or died holding it, so its call may have been made.
create or replace function lane_head(lane_name text) returns table (item json, in_hand boolean) language sql stable as $$
  select item, owner is not null or interrupted from lanes where name = lane_name limit 1
$$;

-- A lane's head, and at most so many of the items behind it. Null is no limit.
create or replace function items_of(lane_name text, at_most integer)
returns table ("position" bigint, item json) language sql stable as $$
  select position, item from lanes where name = lane_name
  union all
  (select position, item from lane_tails where lane = lane_name order by position limit at_most)
$$;

-- The items of a conversation's inbound lane that one writer sent. In a direct chat the writer is ''.
create or replace function waiting_from(conversation text, writer text) returns table (item json) language sql stable as $$
  select item from items_of(conversation || '/in', null)
  where coalesce(item #>> '{writer,id}', '') = writer and item #>> '{writer,quiet}' is null
$$;
