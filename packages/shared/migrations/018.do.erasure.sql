-- A conversation that is erased, for as long as rows of it are left. Readers hide those rows meanwhile.
create table erasures (
  conversation_id text collate "C" primary key,
  app_id text collate "C" not null,
  livemode boolean not null,
  sender_id text collate "C" not null,
  step text not null default 'messages' check (step in ('messages', 'events', 'answers')),
  done_to text collate "C" not null default '' -- the last id or key that the step has dealt with
);

-- The files that a message names: as its content, in a fallback, or in a part. It reads the JSON as text, where a
-- person's quotation marks are escaped, so words cannot pass for a reference.
create function files_named(content json, sent_instead json, fallback json, plan json) returns text[]
language sql immutable parallel safe as $$
  select array(
    select distinct found[1] from regexp_matches(
      concat(content::text, sent_instead::text, fallback::text, plan::text),
      '"(?:file_id|file": ?\{"id)": ?"(file_\w{26})"', 'g') found)
$$;

-- A cheap test that keeps plain texts out of the indexes below.
create function may_name_files(content json, sent_instead json, fallback json, plan json) returns boolean
language sql immutable parallel safe as $$
  select content::text like '%"file\_%' or sent_instead::text like '%"file\_%'
    or fallback::text like '%"file\_%' or plan::text like '%"file\_%'
$$;

create index messages_by_file on messages using gin (files_named(content, sent_instead, fallback, plan))
  where direction = 'out' and may_name_files(content, sent_instead, fallback, plan);
create index messages_with_files on messages (conversation_id)
  where direction = 'out' and may_name_files(content, sent_instead, fallback, plan);

-- An upload that was deleted or erased. Its row outlasts its bytes until it no longer counts as one of the day's.
alter table files add column withdrawn boolean;
