-- A `ConversationFacts`. Its `version` changes whenever it or its sender does: `xmin` is the transaction that wrote a row.
create or replace function conversation_facts(conversation text, now timestamptz) returns table (
  id text, app_id text, livemode boolean, channel text, sender_id text, contact_id text, recipient text, kind text, title text,
  topic text, parent_id text, thread text, control text, opted_in boolean, opted_out_at timestamptz,
  marketing_opted_out_at timestamptz, window_until timestamptz, last_inbound_at timestamptz, has_written boolean,
  app_status text, joined boolean, allowance_id text, version text)
language sql stable as $$
  select c.id, c.app_id, livemode, channel, sender_id, contact_id, recipient, kind, title,
    topic, parent_id, thread, control, opted_in, opted_out_at,
    marketing_opted_out_at, window_until, last_inbound_at, last_inbound_at is not null,
    app.status, app.joined, case when not livemode then app.allowance_id end,
    concat_ws('/', c.xmin, (select xmin from senders where id = c.sender_id), app.status, app.joined)
  from conversations c left join lateral (
    select allowance_id,
      case when status = 'active' and claim_token_hash is not null and not has_working_key(id, now) then 'expired' else status end as status,
      not c.livemode and id is not distinct from (
        select app_id from memberships where recipient = c.recipient and sender_id = c.sender_id) as joined
    from apps where id = c.app_id limit 1) app on true
  where c.id = conversation limit 1
$$;

-- Those of these conversations whose facts are no longer of the given version.
create or replace function find_changed(ids text[], versions text[], now timestamptz) returns text[] language plpgsql as $$
begin
  return array(
    select id from unnest(ids, versions) was(id, version)
    where version is distinct from (select version from conversation_facts(was.id, now)));
end $$;

-- Where each send would go, as far as that exists, and the senders. A send names a conversation or, by way of a sender, a contact.
create or replace function read_destinations(wanted json, now timestamptz) returns json language plpgsql as $$
begin
  return (
    with matched as materialized (
      select nth, coalesce(f.sender_id, w.sender_id) as sender_id, to_json(f) as conversation,
        case when f.id is null then to_json(t) end as contact
      from rows from (json_to_recordset(wanted) as (conversation_id text, app_id text, livemode boolean, sender_id text,
          channel text, contact_id text, names text[]))
        with ordinality w(conversation_id, app_id, livemode, sender_id, channel, contact_id, names, nth)
      left join lateral (
        -- A person can be several contacts, as WhatsApp gives each business its own user id. The one that this sender knows wins.
        select t.id, t.recipient, t.kind, display_name, alias, c.id as conversation_id
        from contacts t left join conversation_with(t.id, w.sender_id, '') c on true
        where w.conversation_id is null
          and t.id = any(case when w.contact_id is null then array(select id from contacts_at(w.names))
            else array[coalesce((select into_id from merged_ids where id = w.contact_id), w.contact_id)] end)
          and as_filter(t.app_id = w.app_id and t.livemode = w.livemode and t.channel = w.channel)
        order by c.id is null, address ->> 'user_id' is null, t.id desc limit 1) t on true
      left join lateral (select into_id from merged_ids where id = w.conversation_id limit 1) merged on true
      left join conversation_facts(coalesce(t.conversation_id, merged.into_id, w.conversation_id), now) f on true)
    select json_build_object('found', array(select matched from matched order by nth),
      'senders', array(select s from senders s where id = any(array(select distinct sender_id from matched)))));
end $$;

-- Keeps these from being erased or merged under a message that is about to be stored. None may be gone already.
create or replace function hold_destinations(conversation_ids text[], contact_ids text[]) returns void language plpgsql as $$
begin
  if contact_ids <> '{}' then
    perform assume(count(*) = cardinality(contact_ids))
    from (select from contacts where id = any(contact_ids) order by id for key share) held;
  end if;
  perform assume(count(*) = cardinality(conversation_ids))
  from (select from conversations where id = any(conversation_ids) order by id for key share) held;
end $$;
