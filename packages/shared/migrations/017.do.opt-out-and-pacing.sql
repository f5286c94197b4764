alter table conversations
  add column opted_out_at timestamptz,
  add column marketing_opted_out_at timestamptz, -- the person told the channel to stop marketing templates
  add column marketing_chosen_at timestamptz; -- when they last told it either way

-- Writing set opted_in, and a block has blocked_at, so only a PATCH can have left these as they are.
update conversations set opted_out_at = now() where not opted_in and blocked_at is null and last_inbound_at is not null;

alter table messages
  add column answers_at timestamptz, -- when the person wrote what this directly answers
  add column fallback json, -- the template to send instead, should the window close first
  add column due_in text collate "C"; -- the sender and app in whose line a scheduled message waits, once it is due

drop index messages_falling_due;
create index messages_falling_due on messages (coalesce(due_in, ''), send_at, id) where scheduled;
