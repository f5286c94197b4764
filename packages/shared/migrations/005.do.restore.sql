-- Differs wherever a dump is restored. The table's oid alone would not do: two restores into new servers
-- give it the same one.
create function database_identity() returns text language sql stable as $$
  select concat_ws('/', system_identifier, d.oid, 'installation'::regclass::oid)
  from pg_control_system(), pg_database d where d.datname = current_database()
$$;

-- The database in which the waiting work is known not to have been done.
alter table installation add column home text not null default database_identity();
