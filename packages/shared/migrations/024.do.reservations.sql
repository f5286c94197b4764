-- A lane with a token and no owner is kept until then for whoever reads its wake-up.
alter table lanes add column reserved_until timestamptz;

-- A delivery's one update changes an indexed column, so the room kept for it on the page was never used.
alter table webhook_deliveries reset (fillfactor);
