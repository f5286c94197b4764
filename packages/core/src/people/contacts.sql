-- The contacts, of any app, that one of these addresses reaches.
create or replace function contacts_at(addresses text[]) returns table (id text) language sql stable as $$
  select id from contacts where recipient = any(addresses)
  union all select id from contacts where alias = any(addresses)
  union all select contact_id from contact_addresses where address = any(addresses) and not former
$$;

create or replace function insert_contacts(given json) returns void language plpgsql as $$
begin
  insert into contacts select * from json_populate_recordset(null::contacts, given);
end $$;
