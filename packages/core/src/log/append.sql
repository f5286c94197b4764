-- An event's id, less its seven random digits: the time, and its place in its log.
create or replace function event_id_start(time_part text, seq bigint) returns text language sql immutable as $$
  select 'evt_' || time_part || upper(lpad(to_hex(seq), 9, '0'))
$$;

-- The time of an id, plus one, in base 32.
create or replace function next_millisecond(time_part text) returns text language sql immutable as $$
  select rpad(left(rtrim(time_part, 'Z'), -1) || translate(right(rtrim(time_part, 'Z'), 1),
    '0123456789ABCDEFGHJKMNPQRSTVWXY', '123456789ABCDEFGHJKMNPQRSTVWXYZ'), 10, '0')
$$;

-- Logs events. It gives their ids in the drafts' order, and those of the events whose conversations are with staff.
-- A log's head stays locked until the commit, so id order is commit order, and a reader that uses `after` can skip nothing.
-- `bodies` has a line for each draft: its JSON from after its id. That spares both sides the escaping.
create or replace function append_events(drafts json, bodies text, time_part text, out ids text[], out with_staff text[])
language plpgsql as $$
begin
  with given as materialized (
    select * from rows from (
      json_to_recordset(drafts) as (app_id text, livemode boolean, type text, conversation_id text, from_id text, salt text),
      string_to_table(bodies, chr(10))
    ) with ordinality d(app_id, livemode, type, conversation_id, from_id, salt, body, nth)),
  heads as materialized (
    -- Release 0.1.0 made ids that are random after their time. Only the next millisecond is sure to pass such a head.
    select h.app_id, h.livemode, h.seq,
      case when event_id_start(time, h.seq + 1) > last_id then time else next_millisecond(time) end as time
    from (select distinct app_id, livemode from given order by 1, 2) log,
      lateral (select * from log_heads where app_id = log.app_id and livemode = log.livemode for no key update) h,
      greatest(substr(h.last_id, 5, 10), time_part) time),
  appended as materialized (
    select *, event_id_start(time, seq) || salt as id,
      (select control = 'human' from conversations where id = conversation_id) as is_with_staff
    from (
      select d.*, h.time, h.seq + row_number() over (partition by d.app_id, d.livemode order by d.nth) as seq
      from given d left join heads h using (app_id, livemode)) numbered),
  logged as (
    insert into events (app_id, livemode, id, seq, type, conversation_id, from_id, body)
    select app_id, livemode, id, seq, type, conversation_id, from_id, '{"id":"' || id || '",' ||
      case when is_with_staff then regexp_replace(body, '"control":"agent"', '"control":"human"') else body end
    from appended),
  moved as (
    update log_heads h set seq = n.seq, last_id = n.id
    from (select app_id, livemode, max(seq) as seq, max(id) as id from appended group by 1, 2) n
    where by_key(h.app_id, n.app_id) and h.livemode = n.livemode)
  select array_agg(id order by nth), coalesce(array_agg(id) filter (where is_with_staff), '{}')
  into ids, with_staff from appended;
end $$;
