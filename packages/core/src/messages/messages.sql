create or replace function insert_messages(given json) returns void language plpgsql as $$
begin
  insert into messages select * from json_populate_recordset(null::messages, given);
end $$;

-- Those of these reply keys and ids that a message has already.
create or replace function find_taken(reply_keys text[], ids text[]) returns text[] language plpgsql as $$
begin
  return array(
    select reply_key from messages where reply_key = any(reply_keys) and reply_key is not null
    -- Naming a column that no index has keeps this on the primary key.
    union all select id from messages where id = any(ids) and created_at < 'infinity');
end $$;
