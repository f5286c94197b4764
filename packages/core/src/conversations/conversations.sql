-- The conversation that a sender has with a contact, in a topic or, with '', in the chat itself.
create or replace function conversation_with(contact text, sender text, in_topic text)
returns setof conversations language sql stable as $$
  select * from conversations
  where contact_id = contact and coalesce(topic, '') = in_topic and as_filter(sender_id = sender) limit 1
$$;

create or replace function insert_conversations(given json) returns void language plpgsql as $$
begin
  insert into conversations select * from json_populate_recordset(null::conversations, given);
end $$;

-- Notes what arrivals told of their conversations.
create or replace function update_conversations(changes json) returns void language plpgsql as $$
begin
  update conversations c set opted_in = n.opted_in and c.opted_out_at is null, blocked_at = n.blocked_at,
    last_inbound_at = n.last_inbound_at, thread = n.thread, window_until = n.window_until,
    window_notice_at = coalesce(n.window_notice_at, c.window_notice_at), title = n.title, engaged = n.engaged,
    addressed_album = n.addressed_album, unheard_at = n.unheard_at, unheard_reason = n.unheard_reason
  from json_to_recordset(changes) n(id text, opted_in boolean, blocked_at timestamptz, last_inbound_at timestamptz,
    thread text, window_until timestamptz, window_notice_at timestamptz, title text, engaged boolean, addressed_album text,
    unheard_at timestamptz, unheard_reason text)
  where by_key(c.id, n.id);
end $$;
