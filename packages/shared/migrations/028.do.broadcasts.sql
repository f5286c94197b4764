-- Null is the service's setting.
alter table senders add column starts_per_hour integer, add column starts_per_day integer;

create table broadcasts (
  id text collate "C" primary key,
  app_id text collate "C" not null references apps on delete cascade,
  livemode boolean not null,
  sender_id text collate "C" not null,
  status text not null check (status in ('running', 'completed', 'cancelled')),
  send json not null,
  request_id text not null,
  next_at timestamptz, -- when a gate looks at it next; null once it has ended
  hold json, -- the refusal that some recipients wait out
  held_until timestamptz,
  created_at timestamptz not null,
  ended_at timestamptz
);
create index broadcasts_by_app on broadcasts (app_id, livemode, id);
create index broadcasts_by_next on broadcasts (next_at) where next_at is not null;

create table broadcast_recipients (
  id text collate "C" primary key,
  broadcast_id text collate "C" not null references broadcasts on delete cascade,
  position integer not null,
  address text, -- as it was given
  recipient text collate "C", -- as the channel spells it
  spelling text collate "C", -- another way in which the person may be known
  contact_id text collate "C",
  content json,
  -- `held` waits for a new-contact budget, and `queued` has a message that has not left yet.
  status text not null check (status in ('waiting', 'held', 'queued', 'sent', 'failed', 'skipped')),
  message_id text collate "C",
  error json
);
create index broadcast_recipients_by_status on broadcast_recipients (broadcast_id, status, id);
create index broadcast_recipients_by_recipient on broadcast_recipients (recipient) where recipient is not null;
create index broadcast_recipients_by_spelling on broadcast_recipients (spelling) where spelling is not null;
create index broadcast_recipients_by_contact on broadcast_recipients (contact_id) where contact_id is not null;
create index broadcast_recipients_by_message on broadcast_recipients (message_id) where message_id is not null;

alter table messages add column broadcast_id text collate "C";

-- A message ends in many ways, and a receipt can fail it long after it was sent. Its recipient follows each of them.
create function follow_broadcast_message() returns trigger language plpgsql as $$
begin
  update broadcast_recipients set error = new.error, status = case
    when new.status = 'unsent' or new.error ->> 'channel_code' in ('opted_out', 'broadcast_cancelled') then 'skipped'
    when new.status in ('queued', 'failed') then new.status
    else 'sent' end
  where message_id = new.id;
  return null;
end $$;
create trigger follow_broadcast_message after update of status on messages for each row
  when (new.broadcast_id is not null and new.status <> old.status) execute function follow_broadcast_message();
