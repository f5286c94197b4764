alter table senders
  add column state json, -- what the channel last learned of it
  add column reply_only boolean not null default false,
  add column vendor_account text collate "C";
create index senders_by_vendor_account on senders (vendor_account) where vendor_account is not null;

alter table contacts add column alias text collate "C"; -- another address that finds this person
create index contacts_by_alias on contacts (alias) where alias is not null;

alter table conversations
  add column thread text, -- where the channel wants replies sent, if not to the recipient
  add column window_until timestamptz,
  add column window_notice_at timestamptz; -- null once the closing of this window has been dealt with
create index conversations_closing on conversations (window_notice_at) where window_notice_at is not null;

alter table messages
  add column doubted_at timestamptz, -- when the answer to its next part was found to be lost
  add column reaction json; -- the contact's, on a channel that allows one and does not say what it replaced

-- Vendors' webhooks, stored before they are answered and deleted with the commit of what they held.
create table pushed_updates (
  sender_id text collate "C" not null references senders on delete cascade,
  position bigint generated always as identity,
  payload text not null,
  before_restore boolean not null default false, -- it was still waiting when its sender was restored
  created_at timestamptz not null,
  primary key (sender_id, position)
) with (vacuum_truncate = false, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
create index pushed_updates_by_age on pushed_updates (created_at);

-- Where a send's answer and the channel's receipts meet. Either may come first, so each side upserts its half.
create table receipts (
  key text collate "C" primary key, -- the sender, a slash, and the channel's id of the part
  message_id text collate "C",
  part integer,
  progress integer not null, -- what was reported, as bits: 1 sent, 2 delivered, 4 read
  refusal json,
  created_at timestamptz not null
) with (fillfactor = 70);
create index receipts_by_message on receipts (message_id) where message_id is not null;
create index receipts_by_age on receipts (created_at);

create table templates (
  id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null,
  sender_id text collate "C" not null references senders on delete cascade,
  vendor_id text collate "C" not null,
  name text not null,
  language text not null,
  category text not null,
  status text not null,
  components json not null,
  rejection_reason text,
  created_at timestamptz not null,
  updated_at timestamptz not null,
  unique (sender_id, name, language)
);
create index templates_by_app on templates (app_id, livemode, id);
