-- Marks the conversations of some events as waiting, unless a send followed. Gives the last event if more may follow it.
create or replace function scan_log(app text, is_live boolean, after text, first_claim text, at_most integer, now timestamptz)
returns text language plpgsql as $$
declare
  last_event text;
begin
  with batch as materialized (
    select id, type, conversation_id, from_id, body from events where app_id = app and livemode = is_live and id > after
    order by id limit at_most),
  written as (
    select conversation_id, coalesce(from_id, '') as writer, type, (body::json ->> 'created_at')::timestamptz as at from batch e
    where (type = 'message.received' or type = 'conversation.started' and body::json #>> '{data,via}' <> 'message')
      and id > coalesce((select place from last_send_before(e.conversation_id, first_claim)), '')),
  marked as (
    insert into turn_states as s (conversation_id, writer, app_id, livemode, reason, waiting_since, burst_since, heard_at, available_at)
    select conversation_id, writer, app, is_live,
      case when bool_or(type = 'message.received') then 'message' else 'started' end, min(at),
      min(at) filter (where type = 'message.received'), max(at) filter (where type = 'message.received'),
      least(min(at), now)
    from written, lateral (select from conversations where id = conversation_id for key share) unerased
    where writer = '' or exists (select from contacts where id = writer)
    group by conversation_id, writer order by conversation_id, writer
    on conflict (conversation_id, writer) do update set waiting_since = least(s.waiting_since, excluded.waiting_since),
      reason = case when s.waiting_since is null or s.reason = 'started' then excluded.reason else s.reason end
    where s.turn_id is null)
  select case when count(*) = at_most then max(id) end into last_event from batch;
  return last_event;
end $$;
