create table retention (
  only_row boolean primary key default true check (only_row),
  active_at timestamptz not null default 'epoch', -- when a pass last began or showed that it was running
  horizon text collate "C" not null default '' -- ids whose time sorts below this may have been removed by age
);
insert into retention default values;

-- The last event that each log has lost. Not in log_heads, whose rows every writer waits for.
create table log_starts (
  app_id text collate "C" not null,
  livemode boolean not null,
  seq bigint not null default 0,
  id text collate "C" not null default '',
  primary key (app_id, livemode)
);

alter table apps add column emptied_at timestamptz; -- when a deleted app's data was first all gone
create index apps_by_account on apps (account_id);
create index apps_by_allowance on apps (allowance_id) where allowance_id is not null;

-- Clients choose these keys, so unlike ids they do not sort by time.
create index idempotency_records_by_expiry on idempotency_records (expires_at);
