-- Names this cluster's keys in Redis. `switchboard restored` draws a new one.
alter table installation add column cluster_id uuid not null default gen_random_uuid();

alter table workers
  add column process text, -- its host and process id
  add column settings json, -- those that peers must share, with no secret's value
  add column serving boolean not null default true, -- false while it stops, or cannot reach Redis
  add column standby text; -- the setting for which it leaves all work to its peers

-- The longest RETENTION_DAYS that a gate has had lately, and until when that counts.
alter table retention
  add column kept_days integer not null default 0,
  add column kept_until timestamptz not null default 'epoch';

alter table lane_items add column faults integer not null default 0;

-- Work that met a fault every time, kept for the operator to retry or drop.
create table set_aside (
  id bigint generated always as identity primary key,
  kind text not null, -- a kind of lane, or 'update'
  app_id text collate "C" references apps on delete cascade,
  conversation_id text collate "C" references conversations on delete cascade,
  sender_id text collate "C" references senders on delete cascade,
  recipient text collate "C", -- the person, for an update or a notice
  subject text collate "C", -- the id of the message or the delivery
  lane json,
  item text not null, -- JSON, as text because it may hold what Postgres refuses in JSON
  in_doubt boolean not null default false, -- the channel may have been called
  cause text not null,
  retry boolean not null default false, -- for an update: its sender's poller is to try again
  created_at timestamptz not null
);
create index set_aside_by_app on set_aside (app_id);
create index set_aside_by_conversation on set_aside (conversation_id);
create index set_aside_by_person on set_aside (sender_id, recipient);
create unique index set_aside_updates on set_aside (sender_id, md5(item)) where kind = 'update';
create index set_aside_to_retry on set_aside (sender_id) where retry;
