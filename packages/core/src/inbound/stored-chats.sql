-- What is stored at each of these addresses that has a contact. `repeats` tells whether its conversation has one of the channel's `ids`.
-- If a message `chooses`, `offers` tells whether the conversation has lately had numbered buttons.
-- If one `refers` to another, `sending` tells whether a send is under way, whose id may not be recorded yet.
-- The inbound lane needs no lock: only this sender's poller adds to it, and a deleted lane has no pending items.
create or replace function find_chats(addresses json) returns json language plpgsql as $$
begin
  return array_to_json(array(
    select json_build_object('index', a.index, 'version', concat_ws('/', t.xmin, c.version), 'contact', t, 'conversation', c,
      'state', (select stored from states_of(c.id, '') where c.kind is null),
      'waits', (select true from lane_head(c.id || '/in')), 'sending', (select in_hand from lane_head(c.id) where a.refers),
      'offers', (select true from recent_messages(c.id) where a.chooses and plan::text like '%"numbered"%' limit 1),
      'repeats', (
        select true from messages
        where channel_message_id is not null
          and conversation_id || '/' || channel_message_id = any(array(select c.id || '/' || unnest(a.ids))) limit 1))
    from json_to_recordset(addresses)
      a(index integer, app_id text, livemode boolean, channel text, recipient text, sender_id text, topic text, ids text[],
        chooses boolean, refers boolean)
    cross join lateral (
      select xmin, * from contacts
      where recipient = a.recipient and as_filter(app_id = a.app_id and livemode = a.livemode and channel = a.channel) limit 1) t
    left join lateral (
      select xmin as version, id, app_id, livemode, channel, sender_id, contact_id, recipient, kind, title, topic, parent_id,
        opted_in, opted_out_at, blocked_at, last_inbound_at, thread, window_until, engaged, addressed_album, unheard_at,
        unheard_reason
      from conversations
      where contact_id = t.id and coalesce(topic, '') = a.topic and as_filter(sender_id = a.sender_id) limit 1) c on true));
end $$;

-- Locks the conversations at these addresses, and keeps their people from being erased.
-- With `checks`, each must still have the `version` that `find_chats` gave: `xmin` is the transaction that wrote a row.
create or replace function lock_chats(addresses json, checks boolean) returns void language plpgsql as $$
begin
  perform assume(bool_and(coalesce(a.version, '') = concat_ws('/', t.xmin, c.xmin)) or not checks)
  from json_to_recordset(addresses)
    a(app_id text, livemode boolean, channel text, recipient text, sender_id text, topic text, version text)
  left join lateral (
    select xmin, id from contacts
    where recipient = a.recipient and as_filter(app_id = a.app_id and livemode = a.livemode and channel = a.channel)
    limit 1 for key share) t on true
  left join lateral (
    select xmin from conversations
    where contact_id = t.id and coalesce(topic, '') = a.topic and as_filter(sender_id = a.sender_id)
    limit 1 for no key update) c on true;
end $$;
