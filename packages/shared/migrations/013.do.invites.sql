alter table messages add column answered boolean; -- its `once` buttons have had their tap

alter table senders add column access text not null default 'open' check (access in ('open', 'invited'));

alter table conversations add column admitted boolean; -- the contact opened an invite, or the app wrote first
update conversations set admitted = true where id in (select conversation_id from starts);

create index contacts_by_external_id on contacts (external_id, app_id, livemode, id) where external_id is not null;

create table invites (
  id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null,
  sender_id text collate "C" not null references senders on delete cascade,
  code_hash text collate "C" not null unique,
  external_id text not null,
  contact_id text collate "C", -- who opened it
  opening text, -- a digest that names the message which did, to tell a vendor's repeat from a second use
  created_at timestamptz not null,
  expires_at timestamptz not null
);
create index invites_by_app on invites (app_id, livemode, external_id);
create index invites_by_contact on invites (contact_id) where contact_id is not null;
create index invites_by_expiry on invites (expires_at);

-- Who has been told that a sender is by invitation. It holds a digest and no address.
create table turned_away (
  sender_id text collate "C" not null references senders on delete cascade,
  person text collate "C" not null,
  created_at timestamptz not null,
  primary key (sender_id, person)
);
create index turned_away_by_age on turned_away (created_at);
