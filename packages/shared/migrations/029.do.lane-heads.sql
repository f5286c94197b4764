-- A lane's first item is now in the lane's own row, which earlier releases do not know.
delete from workers;
update installation set migration = 29;
alter table workers
  drop constraint "this release is older than the database: upgrade it",
  add constraint "this release is older than the database: upgrade it" check (coalesce(migration, 0) >= 29);
alter table installation
  drop constraint "this release is older than the database: upgrade it",
  add constraint "this release is older than the database: upgrade it" check (coalesce(migration, 0) >= 29);

alter table lanes
  add column position bigint,
  add column item json,
  add column faults integer not null default 0;

with heads as (
  delete from lane_items
  where (lane, position) in (select lane, min(position) from lane_items group by lane)
  returning *)
update lanes set position = h.position, item = h.item, faults = h.faults from heads h where h.lane = name;
delete from lanes where position is null;

-- Under a new name, a worker that was left running fails at once. It would take a lane with nothing behind its head for empty.
alter table lane_items drop column faults;
alter table lane_items rename to lane_tails;
alter index lane_items_pkey rename to lane_tails_pkey;
alter sequence lane_items_position_seq rename to lane_tails_position_seq;

alter table lanes
  alter column position set not null,
  alter column position set default nextval('lane_tails_position_seq'),
  alter column item set not null;

-- Which text of the functions in packages/core is installed.
create table schema_functions (digest text primary key);

-- Release 0.2.0 could lose the reply that an ack had left on a delivery, and then took every later ack for a repeat.
update webhook_deliveries set acked_at = null
where nullif(status, 'delivered') = 'pending' and acked_at is not null and waiting_reply is null;
