create table users (
  id text collate "C" primary key,
  name text not null,
  provider text not null, -- how they last signed in: oidc, github or link
  email text unique, -- in lower case, and only ever a verified one
  account_id text collate "C" not null unique references accounts,
  allowance_id text collate "C" not null unique references allowances,
  made_operator boolean not null default false, -- by a login link; ADMIN_EMAILS is read at each request
  created_at timestamptz not null
);

-- A subject is one person with a verified address and another without, so the second inherits nothing.
create table identities (
  issuer text collate "C" not null,
  subject text collate "C" not null,
  verified boolean not null,
  user_id text collate "C" not null references users on delete cascade,
  primary key (issuer, subject, verified)
);
create index identities_by_user on identities (user_id);

create table sessions (
  hash text collate "C" primary key,
  user_id text collate "C" not null references users on delete cascade,
  expires_at timestamptz not null
);
create index sessions_by_expiry on sessions (expires_at);

create table login_links (
  hash text collate "C" primary key,
  email text, -- null: the installation's own operator, who has no address
  operator boolean not null,
  expires_at timestamptz not null
);
