-- What tells whether each of these messages is still its writer's latest.
-- It is one statement, or a message could pass unseen from the inbound lane to the log.
create or replace function read_freshness(wanted json) returns json language plpgsql as $$
begin
  return array_to_json(array(
    select json_build_object('direction', m.direction, 'quiet', m.quiet,
      'latest', (select body::json #>> '{data,message,id}' from last_received(w.conversation, writer, '', '~', 1)),
      'waiting', array(select item -> 'inbound' from waiting_from(w.conversation, writer)))
    from rows from (json_to_recordset(wanted) as (conversation text, message text)) with ordinality w(conversation, message, nth)
    left join lateral (select * from messages where id = w.message limit 1) m on m.conversation_id = w.conversation
    cross join coalesce(m.from_id, '') writer
    order by nth));
end $$;
