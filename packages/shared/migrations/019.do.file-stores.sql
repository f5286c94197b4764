-- The name of a small object in the store that a file's bytes went to. Null for files from before this column.
alter table files add column store_marker text;
-- When a process last looked for the file in another store than that one.
alter table files add column unread_at timestamptz;
