-- Messages as a gate needs them for a call, and their senders. `quoted` is the channel's id of the message that one replies to.
create or replace function read_outgoing(ids text[], now timestamptz) returns json language plpgsql as $$
begin
  return (
    with matched as materialized (
      select c.sender_id, to_json(m) as message, to_json(c) as conversation,
        (select channel_message_id from messages where id = m.reply_to) as quoted
      from (
        select id, app_id, livemode, conversation_id, direction, status, content, metadata, reply_to, delivered_as, error,
          channel_message_id, request_id, plan, parts, on_unknown, withdrawn, if_latest, turn_id, fallback, author,
          author_name, broadcast_id, then_control, answers_at, send_at, expires_at, left_at, doubted_at, edited_at,
          created_at, updated_at
        from messages where id = any(ids)) m,
        conversation_facts(m.conversation_id, now) c)
    select json_build_object('found', array(select matched from matched),
      'senders', array(select s from senders s where id = any(array(select distinct sender_id from matched)))));
end $$;
