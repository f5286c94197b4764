-- What a conversation's trace cannot read elsewhere. Only the latest note of each kind and code is kept.
create table trace_notes (
  conversation_id text collate "C" not null references conversations on delete cascade,
  kind text not null,
  code text not null,
  detail json,
  at timestamptz not null,
  primary key (conversation_id, kind, code)
) with (fillfactor = 70);
create index trace_notes_by_age on trace_notes (at);

-- Until when each api process vouches that an app reads its messages without a webhook.
create table listeners (
  app_id text collate "C" not null references apps on delete cascade,
  livemode boolean not null,
  via text not null,
  process text not null,
  at timestamptz not null,
  until timestamptz not null,
  primary key (app_id, livemode, via, process)
) with (fillfactor = 50);
