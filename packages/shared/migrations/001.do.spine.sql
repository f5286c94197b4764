-- Ids sort by creation time only under bytewise comparison, hence COLLATE "C".
-- Tables written for every message have no foreign keys: each check would lock a parent row.

create table installation (
  only_row boolean primary key default true check (only_row),
  secret_key_check text not null
);

create table accounts (
  id text collate "C" primary key,
  name text not null,
  plan text not null,
  owner_email text unique,
  created_at timestamptz not null
);

create table allowances (
  id text collate "C" primary key,
  tier text not null check (tier in ('anonymous', 'signed_in')),
  expires_at timestamptz
);

-- A person keeps their seat after leaving or being erased, so it holds a digest and no address.
create table allowance_seats (
  allowance_id text collate "C" not null references allowances on delete cascade,
  person text collate "C" not null,
  messages_used integer not null default 0,
  primary key (allowance_id, person)
);

create table apps (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts,
  allowance_id text collate "C" references allowances,
  name text not null,
  status text not null default 'active' check (status in ('active', 'suspended', 'deleted')),
  api_version text not null,
  settings jsonb not null default '{}',
  join_code text collate "C" not null unique,
  claim_token_hash text collate "C" unique,
  created_at timestamptz not null
);

create table api_keys (
  id text collate "C" primary key,
  app_id text collate "C" not null references apps,
  livemode boolean not null,
  hash text collate "C" not null unique,
  last4 text not null,
  created_at timestamptz not null,
  expires_at timestamptz,
  revoked_at timestamptz
);
create index api_keys_by_app on api_keys (app_id);

create table senders (
  id text collate "C" primary key,
  app_id text collate "C" references apps, -- null: a shared sandbox sender
  channel text not null,
  vendor_id text collate "C" not null,
  credentials text not null, -- encrypted
  display_name text not null,
  address json not null,
  status text not null check (status in ('active', 'pending', 'flagged', 'banned')),
  status_reason text,
  throttled_until timestamptz,
  signals_from timestamptz, -- abuse signals older than this have had their throttle
  paused_until timestamptz, -- the channel asked us to wait
  created_at timestamptz not null
);
create unique index senders_once_per_app on senders (channel, vendor_id, coalesce(app_id, ''));
create unique index senders_one_holder on senders (channel, vendor_id) where status <> 'banned';
create index senders_by_app on senders (app_id, id);
create index senders_throttled on senders (throttled_until) where throttled_until is not null;

create table workers (
  id text collate "C" primary key,
  role text not null,
  seen_at timestamptz not null
);

-- The channel's queue belongs to the bot, so the cursor stays when the bot moves to another app.
create table feeds (
  channel text not null,
  vendor_id text collate "C" not null,
  sender_id text collate "C" not null unique references senders,
  cursor text,
  owner text collate "C",
  token text collate "C",
  primary key (channel, vendor_id)
) with (fillfactor = 50);

create table contacts (
  id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null,
  channel text not null,
  recipient text collate "C" not null, -- the channel's name for this person
  display_name text,
  address json not null,
  external_id text,
  created_at timestamptz not null,
  unique (recipient, app_id, livemode, channel)
);
create index contacts_by_app on contacts (app_id, livemode, id);

create table conversations (
  id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null,
  channel text not null,
  sender_id text collate "C" not null,
  contact_id text collate "C" not null,
  recipient text collate "C" not null,
  opted_in boolean not null,
  metadata json,
  last_inbound_at timestamptz,
  blocked_at timestamptz,
  created_at timestamptz not null,
  unique (contact_id, sender_id)
) with (fillfactor = 80);
create index conversations_by_app on conversations (app_id, livemode, id);
create index conversations_by_sender on conversations (sender_id, app_id, livemode, id);
create index conversations_blocked on conversations (blocked_at) where blocked_at is not null;

-- The last time that each conversation spent new-contact budget.
create table starts (
  conversation_id text collate "C" primary key,
  sender_id text collate "C" not null,
  account_id text collate "C" not null,
  content_digest text not null,
  created_at timestamptz not null
);
create index starts_by_account on starts (account_id, created_at);

-- Which app a person on a shared sender is talking to.
create table memberships (
  sender_id text collate "C" not null,
  recipient text collate "C" not null,
  app_id text collate "C" not null,
  primary key (recipient, sender_id)
);

create table messages (
  id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null,
  conversation_id text collate "C" not null,
  direction text not null,
  status text not null,
  content json not null,
  metadata json,
  reply_to text collate "C",
  delivered_as json,
  error json,
  channel_message_id text collate "C",
  request_id text,
  reply_key text collate "C", -- on the first piece of a webhook reply: its event and endpoint
  created_at timestamptz not null,
  updated_at timestamptz not null
);
create index messages_by_conversation on messages (conversation_id, id);
create unique index messages_by_channel_id on messages ((conversation_id || '/' || channel_message_id))
  where channel_message_id is not null;
create unique index messages_by_reply_key on messages (reply_key) where reply_key is not null;

comment on column messages.status is 'A public message status, or abandoned: an id that no gate may accept any more';

create table log_heads (
  app_id text collate "C" not null,
  livemode boolean not null,
  seq bigint not null default 0,
  last_id text collate "C" not null default '',
  primary key (app_id, livemode)
) with (fillfactor = 50);

create table events (
  app_id text collate "C" not null,
  livemode boolean not null,
  id text collate "C" not null,
  seq bigint not null,
  type text not null,
  conversation_id text collate "C",
  webhook_failed boolean not null default false,
  body text not null,
  primary key (app_id, livemode, id)
);
create index events_by_conversation on events (conversation_id, id);

create table webhook_endpoints (
  id text collate "C" primary key,
  app_id text collate "C" not null references apps,
  livemode boolean not null,
  url text not null,
  events text[] not null,
  description text,
  status text not null default 'enabled' check (status in ('enabled', 'disabled')),
  secret text not null, -- encrypted
  previous_secret text, -- encrypted
  previous_secret_until timestamptz,
  created_at timestamptz not null
);
create index webhook_endpoints_by_app on webhook_endpoints (app_id, livemode, id);

create table webhook_deliveries (
  id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null,
  endpoint_id text collate "C" not null,
  event_id text collate "C" not null,
  status text not null default 'pending',
  attempts jsonb not null default '[]',
  next_attempt_at timestamptz,
  reopened_at timestamptz, -- retried by hand after it had ended; its three days run from here
  waiting_reply json, -- the agent's reply, while the gate cannot take it
  error json,
  created_at timestamptz not null
) with (fillfactor = 70);
create index webhook_deliveries_by_app on webhook_deliveries (app_id, livemode, id);
create index webhook_deliveries_by_event on webhook_deliveries (event_id);

create table idempotency_records (
  app_id text collate "C" not null, -- for a request without a key, a digest of the client's network
  livemode boolean not null,
  key text collate "C" not null,
  fingerprint text not null,
  request_id text not null,
  status integer, -- null while the first request is running
  body text, -- null if it held a secret
  conversation_id text collate "C",
  expires_at timestamptz not null,
  primary key (app_id, livemode, key)
);

-- A list's cursor stays valid after its item is deleted.
create table removed_ids (
  id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null
);

-- Rows in these two live for milliseconds, so they are vacuumed by count and never truncated
-- (truncation takes a lock that would stall every worker).
create table lanes (
  name text collate "C" primary key,
  kind text collate "C" not null,
  app_id text collate "C" not null,
  target text collate "C" not null, -- the endpoint or sender that the lane's calls go to
  due_at timestamptz not null,
  owner text collate "C",
  token text collate "C",
  interrupted boolean not null default false, -- a worker died holding the head
  hurried boolean not null default false -- woken while claimed: the next postponement does not count
) with (
  fillfactor = 70, vacuum_truncate = false,
  autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, autovacuum_vacuum_cost_delay = 0
);
create index lanes_due on lanes (kind, target, due_at);

create table lane_items (
  lane text collate "C" not null,
  position bigint generated always as identity,
  item json not null,
  primary key (lane, position)
) with (
  vacuum_truncate = false,
  autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, autovacuum_vacuum_cost_delay = 0
);
