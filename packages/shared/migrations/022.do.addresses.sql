-- Addresses that find a contact besides `recipient` and `alias`: other spellings of their phone, and with `former`
-- those that they have given up, under which a channel may still deliver what they wrote before.
create table contact_addresses (
  address text collate "C" not null,
  contact_id text collate "C" not null references contacts on delete cascade,
  former boolean not null,
  primary key (address, contact_id)
);
create index contact_addresses_by_contact on contact_addresses (contact_id);

-- The ids of contacts and conversations that were joined into others, and still work.
create table merged_ids (
  id text collate "C" primary key,
  into_id text collate "C" not null,
  app_id text collate "C" not null references apps on delete cascade
);
create index merged_ids_by_target on merged_ids (into_id);

alter table files add column audio_channels integer;
