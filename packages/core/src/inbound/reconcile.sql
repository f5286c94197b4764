-- Which of these people, by index, have changed their address, or have `names` that lead to any contact but one that is stored just so.
create or replace function find_renamed(people json) returns integer[] language plpgsql as $$
begin
  return array(
    select index from json_to_recordset(people)
      p(index integer, app_id text, livemode boolean, channel text, recipient text, alias text, names text[], formerly text[])
    where formerly is not null or (
      select true from contacts t
      where id = any(array(
          select contact_id from contact_addresses where address = p.recipient union all select id from contacts_at(p.names)))
        and as_filter(app_id = p.app_id and livemode = p.livemode and channel = p.channel
          and (recipient <> p.recipient or alias is distinct from coalesce(p.alias, alias))) limit 1));
end $$;
