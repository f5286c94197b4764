-- How far the MCP tool wait_for_event has read the log for a key.
create table mcp_bookmarks (
  key_id text collate "C" not null references api_keys on delete cascade,
  type text not null, -- an event type; '': where every type starts
  event_id text collate "C" not null, -- '': before the first event
  primary key (key_id, type)
);
