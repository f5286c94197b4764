-- The place in the log of a conversation's last send before the app's first claim. Until that claim, any send counts as an
-- answer to what came before it.
create or replace function last_send_before(conversation text, first_claim text) returns table (place text) language sql stable as $$
  select 'evt_' || substr(id, 5) from messages
  where by_key(conversation_id, conversation) and id < 'msg_' || first_claim
    and direction = 'out' and status <> 'failed' and scheduled is null and turn_id is null
  order by conversation_id desc, id desc limit 1
$$;

-- An answer waits in the send queue, and is dropped there if the person writes or staff take over. This gives the status that
-- its turn then gets, or 'undecided' while a gate has a stale one in hand. It is null for an answer that stands.
create or replace function dropped_as(answer text, latest_message text) returns table (status text) language sql stable as $$
  select case
    when status = 'queued' and channel_message_id is null and if_latest is not null and if_latest is distinct from latest_message then
      case when scheduled is null and id = (select item ->> 'message' from lane_head(conversation_id) where in_hand)
        then 'undecided' else 'superseded' end
    when error ->> 'channel_code' = 'superseded' then 'superseded'
    when error ->> 'channel_code' = 'human_in_control' then 'taken_over' end
  from messages where id = answer limit 1
$$;

-- Each writer's state, with up to `at_most` of their unanswered messages. A delivery names the `first` and the `last` of its
-- events, and gets the newest messages up to there, newest first. A claim gets the oldest.
-- It is one statement, so that an answer and the message that makes it stale are seen at the same instant.
create or replace function read_unanswered(wanted json, at_most integer) returns json language plpgsql as $$
begin
  return array_to_json(array(
    select json_build_object('nth', w.nth, 'row', s, 'turn', t.turn, 'dropped_as', dropped.status, 'after', answered.up_to,
      'with_staff', (select control = 'human' from conversations where id = w.id),
      'downloading', exists (select from waiting_from(w.id, w.writer)),
      'claims', taker.first_claim is not null, 'latest_event', latest.id, 'latest_message', latest.message,
      'received', array(
        select json_build_object('event', e.id, 'message', message, 'bytes', octet_length(e.body),
          'is_unsent', (select status = 'unsent' from messages where id = message))
        from (
          select * from first_received(w.id, w.writer, answered.up_to, at_most) where w.last is null
          union all
          select * from last_received(w.id, w.writer, answered.up_to, w.last, at_most) where w.last is not null) e,
          json_extract_path_text(e.body::json, 'data', 'message', 'id') message))
    from rows from (json_to_recordset(wanted) as (id text, writer text, first text, last text))
      with ordinality w(id, writer, first, last, nth)
    cross join lateral (select xmin as version, * from turn_states where conversation_id = w.id and writer = w.writer limit 1) s
    cross join lateral (select * from turn_takers where app_id = s.app_id and livemode = s.livemode limit 1) taker
    left join lateral (select turns as turn, * from turns where id = s.turn_id limit 1) t on true
    left join lateral (
      select id, body::json #>> '{data,message,id}' as message from last_received(w.id, w.writer, '', '~', 1) limit 1) latest on true
    left join dropped_as(case when t.status = 'answered' then t.answer[cardinality(t.answer)] end, latest.message) dropped on true
    cross join lateral (
      select greatest(case when dropped.status <> 'undecided' then t.after_event else s.answered_to end, least(
        -- What came before the app took turns needs none. Nor does what came before an endpoint's first delivery.
        case when w.first is null or s.answered_to is not null or taker.first_claim is not null
          then greatest(taker.since, (select place from last_send_before(w.id, taker.first_claim))) end,
        -- A delivery's own messages are never too old for a turn.
        case when w.first is not null
          then coalesce((select id from events where conversation_id = w.id and id < w.first order by id desc limit 1), '') end
      )) as up_to limit 1) answered));
end $$;
