create or replace function has_working_key(app text, now timestamptz) returns boolean language plpgsql stable as $$
begin
  return exists (select from api_keys where app_id = app and revoked_at is null and (expires_at is null or expires_at > now));
end $$;

create or replace function read_app_settings(ids text[]) returns json language plpgsql as $$
begin
  return array_to_json(array(select a from (select id, status, settings from apps where id = any(ids)) a));
end $$;
