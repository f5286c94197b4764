alter table webhook_endpoints
  add column ack_timeout_seconds integer,
  add column merge_window_ms integer;

alter table webhook_deliveries
  add column held_until timestamptz, -- answered with 202; delivered again then, unless it is acknowledged
  add column holds integer, -- how often it has been held
  add column acked_at timestamptz,
  add column burst text[], -- the events whose messages it carries, its own last
  add column merged_into text collate "C"; -- the delivery that carries it, and whose status it follows

-- While `due_at` equals this, the lane waits for an ack or for a burst to end, and is no backlog.
alter table lanes add column rests_until timestamptz;
