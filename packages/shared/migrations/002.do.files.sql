-- A row is written before its bytes and deleted after them, so stored bytes always have a row.
create table files (
  id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null,
  conversation_id text collate "C", -- null for an upload
  mime_type text not null,
  size_bytes integer not null,
  filename text,
  codec text, -- where the type alone does not say what can play it
  width integer,
  height integer,
  uploaded boolean not null, -- by the app, rather than sent by a person
  state text not null check (state in ('provisional', 'kept', 'removing')),
  created_at timestamptz not null,
  expires_at timestamptz not null,
  remove_at timestamptz not null -- when the sweep takes it
);
create index files_by_removal on files (remove_at);
create index files_by_conversation on files (conversation_id) where conversation_id is not null;
create index files_uploaded on files (app_id, livemode, created_at) where uploaded;
