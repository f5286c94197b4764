alter table messages
  add column plan json, -- the calls that show it; null for plain text in one piece
  add column parts json, -- for a split message: how many parts, and the channel's ids of those sent
  add column on_unknown text,
  add column withdrawn boolean, -- an unsend is waiting behind it, so no more of it may leave
  add column edited_at timestamptz,
  add column edit_of text collate "C",
  add column album text,
  add column original json,
  add column attachment_key text; -- tells an edit of the caption from a replaced file

-- The later parts of split messages, so that a reply or a reaction to one finds its message.
create table message_parts (
  key text collate "C" primary key, -- the conversation, a slash, and the channel's id of the part
  message_id text collate "C" not null references messages on delete cascade
);
create index message_parts_by_message on message_parts (message_id);

alter table senders add column problem json; -- a lasting reason why its updates cannot be read
