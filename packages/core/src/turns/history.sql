create or replace function seen_at(m messages) returns timestamptz language sql immutable as $$
  select coalesce(m.left_at, m.send_at, m.created_at)
$$;

-- An edit is applied to the message that it changes, so its own copy is left out.
create or replace function was_shown(m messages, by_time timestamptz, erased text[]) returns boolean language sql immutable as $$
  select m.status in ('received', 'sent', 'delivered', 'read') and m.edit_of is null and seen_at(m) <= by_time
    and m.conversation_id <> all(erased) and coalesce(m.from_id, '') <> all(erased)
$$;

-- In a turn's own conversation, what its writer says from its first message on is the turn itself, or comes after it.
create or replace function precedes(m messages, conversation text, writer text, own text[]) returns boolean language sql immutable as $$
  select m.direction = 'out' or m.conversation_id <> conversation or m.id < coalesce(own[1], '~')
    or writer <> '' and (m.from_id <> writer or m.quiet) and m.id <> all(own)
$$;

-- The direct chats of the contacts who have the same `external_id` as this direct chat's.
create or replace function chats_of_same_person(conversation text) returns table (id text) language sql stable as $$
  select other.id from conversations own
  join contacts contact on by_key(contact.id, own.contact_id)
  cross join lateral (
    select id from contacts
    where external_id = contact.external_id and app_id = contact.app_id and livemode = contact.livemode order by id) same
  join conversations other on by_key(other.contact_id, same.id) and other.kind is null
  where own.id = conversation and own.kind is null
$$;

-- For each turn, the other messages that the person had written or seen when it opened, oldest first.
-- A history that weighs more than `max_bytes` loses its oldest.
create or replace function read_histories(wanted json, max_bytes integer)
returns table (turn text, message text) rows 20 language plpgsql as $$
declare
  erased text[] := array(select conversation_id from erasures);
begin
  return query
  select t.id, h.id::text collate "default"
  from json_to_recordset(wanted) t(id text, conversation_id text, writer text, messages text[], history integer,
      history_of text, created_at timestamptz)
  left join lateral (select parent_id, topic from conversations where id = t.conversation_id limit 1) thread on true
  cross join lateral (
    select id, at, sum(bytes) over (order by at desc, id desc) as total from (
      select * from (
        select own.* from (
          select t.conversation_id as id
          union select id from chats_of_same_person(t.conversation_id) where t.history_of = 'person') c,
        lateral (
          (select id, seen_at(m) as at, octet_length(content::text) as bytes from messages m
            where by_key(conversation_id, c.id) and send_at is null
              and was_shown(m, t.created_at, erased) and precedes(m, t.conversation_id, t.writer, t.messages)
            order by conversation_id desc, id desc limit t.history)
          union all
          -- A scheduled message has the id of the day that it was made, so it is looked up by when it left.
          (select id, seen_at(m), octet_length(content::text) from messages m
            where conversation_id = c.id and send_at is not null and was_shown(m, t.created_at, erased)
            order by send_at desc limit t.history)) own
        union all
        -- The message that a thread hangs from, if that is in the thread's chat. Its id is the thread's on every channel that has one.
        select id, seen_at(m), octet_length(content::text) from messages m
        where conversation_id || '/' || channel_message_id = thread.parent_id || '/' || thread.topic
          and channel_message_id is not null and status <> 'unsent'
          and conversation_id <> all(erased) and coalesce(from_id, '') <> all(erased)
        union all
        -- On Slack a mention opens a thread. It was written in the thread's chat, so that chat's talk leads up to it.
        select before.* from (
          select id from messages
          where thread.parent_id is not null and channel_message_id is not null
            and conversation_id || '/' || channel_message_id = t.conversation_id || '/' || thread.topic limit 1) opener,
        lateral (
          select id, seen_at(m), octet_length(content::text) from messages m
          where by_key(conversation_id, thread.parent_id) and id < opener.id and was_shown(m, t.created_at, erased)
          order by conversation_id desc, id desc limit t.history) before
      ) seen order by at desc, id desc limit t.history) newest) h
  where h.total <= max_bytes
  order by h.at, h.id;
end $$;
