alter table apps add column claimed_at timestamptz;

create table device_authorizations (
  code_hash text collate "C" primary key,
  user_code text collate "C" not null unique,
  -- A pending row is expired by its time alone. `collected` is approved, with the key handed out.
  status text not null default 'pending' check (status in ('pending', 'approved', 'denied', 'collected')),
  claims boolean not null, -- false for a plain sign-in
  app_id text collate "C" references apps on delete cascade, -- the app to claim, or the one that the person chose
  proof_key_id text collate "C", -- the expired key that stood in for the claim token
  user_id text collate "C" references users on delete cascade, -- who decided
  network text not null,
  polled_at timestamptz,
  created_at timestamptz not null,
  expires_at timestamptz not null
);
create index device_authorizations_by_expiry on device_authorizations (expires_at);
create index device_authorizations_by_app on device_authorizations (app_id) where app_id is not null;
