-- The place in the log of a conversation's last send before the app's first claim. Until that claim, any send counts as an
-- answer to what came before it.
create or replace function last_send_before(conversation text, first_claim text) returns table (place text) language sql stable as $$
  select 'evt_' || substr(id, 5) from messages
  where by_key(conversation_id, conversation) and id < 'msg_' || first_claim
    and direction = 'out' and status <> 'failed' and scheduled is null and turn_id is null
  order by conversation_id desc, id desc limit 1
$$;

-- A `TurnFacts` for each state. It is one statement, so that an answer and the message that makes it stale are seen at the same instant.
create or replace function read_turn_facts(wanted json) returns json language plpgsql as $$
begin
  return array_to_json(array(
    select json_build_object('key', w.key,
      'with_staff', c.control is not distinct from 'human',
      'downloading', exists (select from waiting_from(w.id, w.writer)),
      'claims', t.first_claim is not null,
      'floor', greatest(t.since, (select place from last_send_before(w.id, t.first_claim))),
      'latest_event', latest.id,
      'latest_message', latest.body::json #>> '{data,message,id}',
      'answer', (
        select json_build_object('status', m.status, 'code', m.error ->> 'channel_code', 'if_latest', m.if_latest,
          'begun', m.channel_message_id is not null,
          'in_hand', m.scheduled is null and m.id = (select item ->> 'message' from lane_head(w.id) where in_hand))
        from messages m where m.id = w.answer))
    from json_to_recordset(wanted) w(key text, id text, writer text, answer text)
    cross join lateral (select app_id, livemode, control from conversations where id = w.id limit 1) c
    cross join lateral (select * from turn_takers where app_id = c.app_id and livemode = c.livemode limit 1) t
    left join last_received(w.id, w.writer, '', '~', 1) latest on true));
end $$;

-- The messages in each range, up to a number: the newest first if the range has an end, and otherwise the oldest.
create or replace function read_spans(ranges json, at_most integer) returns json language plpgsql as $$
begin
  return array_to_json(array(
    select json_build_object('conversation_id', r.conversation_id, 'writer', r.writer, 'event', e.id, 'message', message,
      'bytes', octet_length(e.body), 'is_unsent', (select status = 'unsent' from messages where id = message))
    from json_to_recordset(ranges) r(conversation_id text, writer text, after text, up_to text),
      lateral (
        select * from first_received(r.conversation_id, r.writer, r.after, at_most) where r.up_to is null
        union all
        select * from last_received(r.conversation_id, r.writer, r.after, r.up_to, at_most) where r.up_to is not null) e,
      json_extract_path_text(e.body::json, 'data', 'message', 'id') message));
end $$;
