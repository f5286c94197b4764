-- Null is every scope, which is what older keys keep.
alter table api_keys
  add column scopes text[],
  add column holder_id text collate "C" references users on delete set null; -- the person whose sign-in it was handed to
create index api_keys_by_holder on api_keys (holder_id) where holder_id is not null;

-- A person with no account of their own came in by an invitation, and belongs to that one team.
alter table users alter column account_id drop not null;

create table members (
  account_id text collate "C" not null references accounts,
  user_id text collate "C" not null references users on delete cascade,
  role text not null check (role in ('owner', 'developer', 'staff')),
  created_at timestamptz not null,
  primary key (account_id, user_id)
);
create index members_by_user on members (user_id);
insert into members select account_id, id, 'owner', created_at from users;

create table member_invites (
  id text collate "C" primary key,
  hash text collate "C" not null unique,
  account_id text collate "C" not null references accounts on delete cascade,
  role text not null,
  user_id text collate "C" references users on delete cascade, -- set if it signs this member in again
  made_by text collate "C" not null references users on delete cascade,
  expires_at timestamptz not null
);
create index member_invites_by_account on member_invites (account_id);

create table audit_entries (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  app_id text collate "C",
  actor text not null,
  action text not null,
  target text not null,
  created_at timestamptz not null
);
create index audit_entries_by_account on audit_entries (account_id, id);

alter table conversations add column taken_by text;
alter table contacts add column metadata json;
alter table messages add column author_name text;
