-- A turn state now has a writer in its key, which earlier releases do not know. Each process says which migration is
-- its latest, so an earlier one can neither start nor renew its lease. A later migration raises both numbers if it must.
delete from workers;
alter table workers
  add column migration integer,
  add constraint "this release is older than the database: upgrade it" check (coalesce(migration, 0) >= 26);
alter table installation add column migration integer default 26;
alter table installation
  alter column migration drop default,
  add constraint "this release is older than the database: upgrade it" check (coalesce(migration, 0) >= 26);

alter table senders
  add column groups text not null default 'off' check (groups in ('off', 'addressed', 'context', 'all')),
  add column wake_words text[] not null default '{}',
  add column group_ignored_at timestamptz;

alter table contacts
  add column kind text, -- 'group', or null for a person
  add column is_bot boolean;

create table participants (
  group_id text collate "C" not null references contacts on delete cascade,
  contact_id text collate "C" not null references contacts on delete cascade,
  primary key (group_id, contact_id)
);
create index participants_by_contact on participants (contact_id);

alter table conversations
  add column kind text, -- 'group', or null for a direct chat
  add column title text,
  add column topic text collate "C", -- the channel's id of a thread or topic
  add column parent_id text collate "C", -- the conversation of a topic's chat
  add column engaged boolean, -- the bot was addressed in this thread
  add column addressed_album text, -- the last album whose caption addressed the bot
  add column unheard_at timestamptz, -- when talk last came that did not reach the agent
  add column unheard_reason text,
  drop constraint conversations_contact_id_sender_id_key;
create unique index conversations_by_contact on conversations (contact_id, coalesce(topic, ''), sender_id);

alter table messages
  add column from_id text collate "C", -- the writer, in a group
  add column addressed boolean,
  add column quiet boolean; -- kept as context, with no event
create index messages_by_writer on messages (from_id, id) where from_id is not null;

alter table events add column from_id text collate "C";
create index events_by_writer on events (from_id, id) where from_id is not null;

-- The writer is a contact's id in a group, and empty in a direct chat.
alter table turns
  add column writer text collate "C" not null default '',
  drop constraint turns_conversation_id_fkey;
alter table turn_states
  add column writer text collate "C" not null default '',
  drop constraint turn_states_pkey,
  add primary key (conversation_id, writer);
alter table turns add foreign key (conversation_id, writer) references turn_states on delete cascade;
create index turn_states_by_writer on turn_states (writer) where writer <> '';
