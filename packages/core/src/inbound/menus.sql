-- A conversation's last 30 messages, newest first. A scheduled one counts from when it fell due.
create or replace function recent_messages(conversation text) returns setof messages language sql stable as $$
  select * from (
    (select * from messages where by_key(conversation_id, conversation) and send_at is null order by conversation_id desc, id desc limit 30)
    union all
    (select * from messages where conversation_id = conversation and send_at is not null and scheduled is null
      order by send_at desc limit 30)) it
  order by coalesce(send_at, created_at) desc, id desc limit 30
$$;
