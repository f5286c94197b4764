-- Orders an app's first turn with whatever is being written just then. `becomeTaker` takes the same lock, exclusively.
create or replace function taker_lock(app text, is_live boolean) returns bigint language sql immutable as $$
  select hashtextextended('turns/' || app || case when is_live then '/live' else '/test' end, 0)
$$;

-- Those of these apps and modes that take turns.
create or replace function read_takers(scopes json) returns json language plpgsql as $$
begin
  return array_to_json(array(
    select t from json_to_recordset(scopes) s(app_id text, livemode boolean),
      lateral (select app_id, livemode from turn_takers where app_id = s.app_id and livemode = s.livemode limit 1) t));
end $$;

-- Checks that none of these takes turns, and keeps it so until the transaction ends.
create or replace function hold_non_takers(scopes json) returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock_shared(taker_lock(app_id, livemode)) from json_to_recordset(scopes) s(app_id text, livemode boolean);
  perform assume(json_array_length(read_takers(scopes)) = 0);
end $$;

-- A conversation's states, each with its latest turn. The writer '' stands for all the writers of a group.
-- A turn changes only along with its state, and so with `version`: `xmin` is the transaction that wrote a row.
create or replace function states_of(conversation text, of_writer text) returns table (stored json) language sql stable as $$
  select json_build_object('row', s, 'turn', (select t from turns t where id = s.turn_id)) from (
    select xmin as version, * from turn_states
    where conversation_id = conversation and writer between of_writer and coalesce(nullif(of_writer, ''), '~') order by writer) s
$$;

create or replace function read_states(wanted json) returns json language plpgsql as $$
begin
  return array_to_json(array(select stored from json_to_recordset(wanted) w(id text, writer text), states_of(w.id, w.writer)));
end $$;

-- The state of each of these turns' writers, and whether something of theirs waits for a download.
create or replace function read_turn_states(ids text[]) returns json language plpgsql as $$
begin
  return array_to_json(array(
    select json_build_object('id', t.id, 'stored', stored, 'downloading', exists (select from waiting_from(conversation_id, writer)))
    from unnest(ids) named, lateral (select * from turns where id = named limit 1) t, states_of(conversation_id, writer)));
end $$;

-- Locks states that `states_of` gave, which must not have changed since.
create or replace function hold_states(states json) returns void language plpgsql as $$
begin
  perform assume(bool_and(w.version is not distinct from s.xmin::text))
  from (
    select * from json_to_recordset(states) w(id text, writer text, version text) order by id collate "C", writer collate "C") w
  left join lateral (select xmin from turn_states where conversation_id = w.id and writer = w.writer for no key update) s on true;
end $$;

-- Like `read_states`, but it locks them first, and makes those that are missing if their app takes turns.
-- Each statement sees what the last holder of the lock before it wrote.
create or replace function lock_states(wanted json, now timestamptz) returns json language plpgsql as $$
begin
  perform pg_advisory_xact_lock_shared(taker_lock(app_id, livemode))
  from (select distinct * from json_to_recordset(wanted) w(app_id text, livemode boolean)) scopes;

  insert into turn_states (conversation_id, writer, app_id, livemode, available_at)
  select w.id, w.writer, w.app_id, w.livemode, now
  from json_to_recordset(wanted) w(id text, writer text, app_id text, livemode boolean),
    lateral (select app_id from turn_takers where app_id = w.app_id and livemode = w.livemode limit 1) taker,
    lateral (select kind from conversations where id = w.id and as_filter(app_id = taker.app_id) for key share) unerased
  where w.writer = '' and kind is null or (select true from contacts where id = w.writer for key share)
  order by w.id collate "C", w.writer collate "C"
  -- DO UPDATE locks a row that exists even when it changes nothing.
  on conflict (conversation_id, writer) do update set attempts = 0 where false;

  perform from json_to_recordset(wanted) w(id text, writer text), lateral (
    select from turn_states
    where conversation_id = w.id and writer between w.writer and coalesce(nullif(w.writer, ''), '~')
    order by writer for no key update) s;
  return read_states(wanted);
end $$;

-- Writes locked states, and the turns that are new or changed.
create or replace function save_states(states json, changed_turns json) returns void language plpgsql as $$
begin
  update turn_states s set answered_to = n.answered_to, waiting_since = n.waiting_since, reason = n.reason,
    burst_since = n.burst_since, heard_at = n.heard_at, attempts = n.attempts, turn_id = n.turn_id, available_at = n.available_at
  from json_populate_recordset(null::turn_states, states) n
  where by_key(s.conversation_id, n.conversation_id) and s.writer = n.writer;

  if changed_turns is null then return; end if;
  insert into turns select * from json_populate_recordset(null::turns, changed_turns)
  on conflict (id) do update set status = excluded.status, sends = excluded.sends, answer = excluded.answer,
    error = excluded.error, expires_at = excluded.expires_at, ended_at = excluded.ended_at;
end $$;
