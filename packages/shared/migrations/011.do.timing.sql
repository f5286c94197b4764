alter table messages
  add column if_latest text collate "C",
  add column expires_at timestamptz,
  add column send_at timestamptz, -- only if it was ever scheduled
  add column scheduled boolean; -- true until it enters its lane or is cancelled, then null
create index messages_falling_due on messages (send_at, id) where scheduled;
create index messages_scheduled_by_app on messages (app_id, livemode, id) where scheduled;
create index messages_once_scheduled on messages (conversation_id, send_at) where send_at is not null;
