create or replace function read_opt_out_words(app_ids text[]) returns json language plpgsql as $$
begin
  return array_to_json(array(
    select json_build_object('id', id, 'words', settings -> 'opt_out_words') from apps
    where id = any(app_ids) and settings -> 'opt_out_words' is not null));
end $$;
