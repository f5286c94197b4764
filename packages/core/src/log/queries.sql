-- The `message.received` events of one writer in a conversation. In a direct chat the writer is ''.
-- Only one branch runs, on its own index, so the others' talk in a group costs nothing.

-- The oldest after an event.
create or replace function first_received(conversation text, writer text, after text, at_most integer)
returns table (id text, body text) language sql stable as $$
  (select id, body from events
    where writer = '' and conversation_id = conversation and as_filter(type = 'message.received') and id > after
    order by id limit at_most)
  union all
  (select id, body from events
    where writer <> '' and from_id = writer and as_filter(conversation_id = conversation and type = 'message.received') and id > after
    order by id limit at_most)
$$;

-- The newest after one event and up to another, newest first. '' and '~' are before and after every id.
create or replace function last_received(conversation text, writer text, after text, up_to text, at_most integer)
returns table (id text, body text) language sql stable as $$
  (select id, body from events
    where writer = '' and conversation_id = conversation and as_filter(type = 'message.received') and id > after and id <= up_to
    order by id desc limit at_most)
  union all
  (select id, body from events
    where writer <> '' and from_id = writer and as_filter(conversation_id = conversation and type = 'message.received')
      and id > after and id <= up_to
    order by id desc limit at_most)
$$;
