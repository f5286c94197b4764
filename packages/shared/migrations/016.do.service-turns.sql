-- The apps that take turns. No other app has rows in the tables below.
create table turn_takers (
  app_id text collate "C" not null references apps on delete cascade,
  livemode boolean not null,
  since text collate "C" not null default '', -- events up to this id need no turn
  first_claim text collate "C", -- its time, as the start of an id
  scanned_to text collate "C", -- how far the first claim's search of the log has come
  primary key (app_id, livemode)
);

-- How far each conversation is answered, and who holds it.
create table turn_states (
  conversation_id text collate "C" primary key references conversations on delete cascade,
  app_id text collate "C" not null,
  livemode boolean not null,
  answered_to text collate "C",
  waiting_since timestamptz,
  reason text not null default 'message',
  burst_since timestamptz,
  heard_at timestamptz,
  attempts integer not null default 0,
  turn_id text collate "C",
  available_at timestamptz not null
) with (fillfactor = 80, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
create index turn_states_waiting on turn_states (app_id, livemode, (reason = 'started'), waiting_since)
  where waiting_since is not null and attempts < 5;
create index turn_states_failed on turn_states (app_id, livemode) where attempts >= 5;

create table turns (
  id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null,
  conversation_id text collate "C" not null references turn_states on delete cascade,
  status text not null,
  reason text not null,
  attempt integer not null,
  after_event text collate "C" not null,
  last_event text collate "C" not null,
  messages text[] not null,
  bytes integer not null,
  latest_message text collate "C",
  sent text[] not null,
  sends text[] not null,
  answer text[],
  error text,
  history integer not null,
  history_of text not null,
  lease_seconds integer not null,
  endpoint_id text collate "C",
  created_at timestamptz not null,
  expires_at timestamptz not null,
  ended_at timestamptz
);
create index turns_by_app on turns (app_id, livemode, id);
create index turns_by_conversation on turns (conversation_id, id);
create index turns_unanswered on turns (app_id, livemode, id) where status <> 'answered';

alter table messages
  add column turn_id text collate "C",
  add column left_at timestamptz, -- when its first part went to the channel
  add column sent_instead json; -- the fallback, if that is what the person was shown

alter table webhook_deliveries add column turn_id text collate "C"; -- the turn of its latest attempt
