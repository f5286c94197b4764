-- The states that wait, as the index `turn_states_waiting` has them: those with messages or, with `starts`, those with only a join.
-- A join that nobody greeted within a day is no longer news.
create or replace function is_waiting(s turn_states, starts boolean, now timestamptz) returns boolean language sql stable as $$
  select (s.reason = 'started') = starts and s.attempts < 5 and s.waiting_since is not null
    and s.waiting_since > case when starts then now - interval '24 hours' else '-infinity' end
$$;

-- When a state can be claimed: at `burstEndsAt`, or at the end of its lease or delay if that is later.
create or replace function claimable_at(s turn_states, window_ms integer, longest_ms integer)
returns timestamptz language sql stable as $$
  select greatest(s.available_at, least(s.heard_at + window_ms * interval '1 ms', s.burst_since + longest_ms * interval '1 ms'))
$$;

-- Locks the claimable states that have waited longest, and gives each with up to `messages` that are unanswered.
create or replace function lock_waiting(app text, is_live boolean, on_start boolean, window_ms integer, longest_ms integer,
  now timestamptz, at_most integer, messages integer)
returns json language plpgsql as $$
declare
  locked json[] := array(
    select to_json(matched) from unnest(array[false, nullif(on_start, false)]) starts, lateral (
      select conversation_id as id, writer, waiting_since from turn_states s
      where app_id = app and livemode = is_live and is_waiting(s, starts, now) and claimable_at(s, window_ms, longest_ms) <= now
      order by waiting_since limit at_most for no key update skip locked) matched
    order by waiting_since limit at_most);
begin
  -- A statement of its own, which sees the turn that a state's last holder made.
  return read_unanswered(array_to_json(locked), messages);
end $$;

create or replace function next_claimable(
  app text, is_live boolean, on_start boolean, window_ms integer, longest_ms integer, now timestamptz)
returns timestamptz language plpgsql as $$
begin
  return (
    select min(at) from unnest(array[false, nullif(on_start, false)]) starts, lateral (
      select min(claimable_at(s, window_ms, longest_ms)) as at from turn_states s
      where app_id = app and livemode = is_live and is_waiting(s, starts, now)) matched);
end $$;

-- Which of these claims, by index, may have a turn waiting.
create or replace function find_claimable(claims json, now timestamptz) returns integer[] language plpgsql as $$
begin
  return array(
    select index from json_to_recordset(claims) w(index integer, app_id text, livemode boolean, on_start boolean)
    where (
      select true from unnest(array[false, nullif(w.on_start, false)]) starts, lateral (
        select from turn_states s
        where app_id = w.app_id and livemode = w.livemode and is_waiting(s, starts, now) and available_at <= now limit 1) matched
      limit 1));
end $$;
