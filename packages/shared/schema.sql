-- What the migrations make, for reading and review. Written by `npm run generate:schema`. Do not edit.

CREATE OR REPLACE FUNCTION public.assume(holds boolean)
 RETURNS boolean
 LANGUAGE plpgsql
AS $function$
begin
  if holds is not true then
    raise exception 'Something changed meanwhile; the transaction is made again, step by step' using errcode = 'SB001';
  end if;
  return true;
end $function$;

CREATE OR REPLACE FUNCTION public.contact_entries(app_id text, livemode boolean, display_name text, address json, external_id text)
 RETURNS tsvector
 LANGUAGE sql
 IMMUTABLE PARALLEL SAFE
RETURN array_to_tsvector(((string_to_array(search_text(((((((((COALESCE(display_name, ''::text) || ' '::text) || COALESCE((address ->> 'username'::text), ''::text)) || ' '::text) || COALESCE((address ->> 'handle'::text), ''::text)) || ' '::text) || COALESCE((address ->> 'user_id'::text), ''::text)) || ' '::text) || COALESCE(external_id, ''::text))), ' '::text) || ARRAY(SELECT "right"(digits.digits, n.n) AS "right" FROM "substring"(COALESCE((contact_entries.address ->> 'phone'::text), (contact_entries.address ->> 'handle'::text)), '^\+?(\d{1,20})$'::text) digits(digits), LATERAL generate_series(3, length(digits.digits)) n(n))) || search_scope(app_id, livemode)));

CREATE OR REPLACE FUNCTION public.database_identity()
 RETURNS text
 LANGUAGE sql
 STABLE
AS $function$
  select concat_ws('/', system_identifier, d.oid, 'installation'::regclass::oid)
  from pg_control_system(), pg_database d where d.datname = current_database()
$function$;

CREATE OR REPLACE FUNCTION public.files_named(content json, sent_instead json, fallback json, plan json)
 RETURNS text[]
 LANGUAGE sql
 IMMUTABLE PARALLEL SAFE
AS $function$
  select array(
    select distinct found[1] from regexp_matches(
      concat(content::text, sent_instead::text, fallback::text, plan::text),
      '"(?:file_id|file": ?\{"id)": ?"(file_\w{26})"', 'g') found)
$function$;

CREATE OR REPLACE FUNCTION public.follow_broadcast_message()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
begin
  update broadcast_recipients set error = new.error, status = case
    when new.status = 'unsent' or new.error ->> 'channel_code' in ('opted_out', 'broadcast_cancelled') then 'skipped'
    when new.status in ('queued', 'failed') then new.status
    else 'sent' end
  where message_id = new.id;
  return null;
end $function$;

CREATE OR REPLACE FUNCTION public.may_name_files(content json, sent_instead json, fallback json, plan json)
 RETURNS boolean
 LANGUAGE sql
 IMMUTABLE PARALLEL SAFE
AS $function$
  select content::text like '%"file\_%' or sent_instead::text like '%"file\_%'
    or fallback::text like '%"file\_%' or plan::text like '%"file\_%'
$function$;

CREATE OR REPLACE FUNCTION public.message_entries(id text, app_id text, livemode boolean, conversation_id text, content json)
 RETURNS text[]
 LANGUAGE sql
 IMMUTABLE PARALLEL SAFE
RETURN (string_to_array(search_text(message_text(content)), ' '::text) || ARRAY[search_scope(app_id, livemode), conversation_id, "left"(id, 9)]);

CREATE OR REPLACE FUNCTION public.message_text(content json)
 RETURNS text
 LANGUAGE sql
 IMMUTABLE PARALLEL SAFE
RETURN COALESCE((content ->> 'text'::text), (content ->> 'label'::text), ((((COALESCE((content ->> 'caption'::text), ''::text) || ' '::text) || COALESCE((content ->> 'transcript'::text), ''::text)) || ' '::text) || COALESCE((content ->> 'filename'::text), ''::text)));

CREATE OR REPLACE FUNCTION public.search_scope(app_id text, livemode boolean)
 RETURNS text
 LANGUAGE sql
 IMMUTABLE PARALLEL SAFE
RETURN (app_id || CASE WHEN livemode THEN '_live'::text ELSE '_test'::text END);

CREATE OR REPLACE FUNCTION public.search_text(words text)
 RETURNS text
 LANGUAGE plpgsql
 IMMUTABLE PARALLEL SAFE STRICT
AS $function$
begin
  if octet_length(words) <> length(words) then
    -- Accents, Hebrew and Arabic vowel signs, and invisible marks.
    words := normalize(regexp_replace(normalize(words, nfkd),
      '[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]+', '', 'g'), nfc);
    if words ~ '[\u00c0-\u0556\u0660-\u06f9\u1e9e]' then
      words := replace(replace(replace(translate(words,
        'ÆÐØÞĐĦŁŊŒƏΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩЂЄЅІЈЉЊЋЏАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯҐҒҖҘҚҠҢҪҮҰҲҶҺӘӨԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃՄՅՆՇՈՉՊՋՌՍՎՏՐՑՒՓՔՕՖøđðħłıςẞ٠۰١۱٢۲٣۳٤۴٥۵٦۶٧۷٨۸٩۹',
        'ædoþdhlŋœəαβγδεζηθικλμνξοπρστυφχψωђєѕіјљњћџабвгдежзиклмнопрстуфхцчшщъыьэюяґғҗҙқҡңҫүұҳҷһәөաբգդեզէըթժիլխծկհձղճմյնշոչպջռսվտրցւփքօֆoddhliσß00112233445566778899'),
        'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe');
    end if;
    -- Each character of a script that is written without spaces is a word, and so is each emoji.
    words := regexp_replace(words,
      '[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2600-\u27bf\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U0001f000-\U0003ffff]', ' \& ', 'g');
    words := regexp_replace(words, '[\u0080-\u00bf\u00d7\u00f7\u02b9-\u02bc\u0589\u05be\u060c\u061b\u061f\u06d4\u0964\u0965\u2000-\u25ff\u3000-\u3020\u30fb]+', ' ', 'g');
  end if;
  words := btrim(regexp_replace(lower(words collate "C"), '[\u0001-/:-`{-\u007f]+', ' ', 'g'));
  -- An index refuses an entry of over 2,700 bytes.
  if length(words) > 500 then
    words := regexp_replace(words, '([^ ]{100})[^ ]+', '\1', 'g');
  end if;
  return words;
end $function$;

CREATE TABLE accounts (
  id text COLLATE "C" NOT NULL,
  name text NOT NULL,
  plan text NOT NULL,
  owner_email text,
  created_at timestamp with time zone NOT NULL,
  CONSTRAINT accounts_owner_email_key UNIQUE (owner_email),
  CONSTRAINT accounts_pkey PRIMARY KEY (id)
);

CREATE TABLE allowance_seats (
  allowance_id text COLLATE "C" NOT NULL,
  person text COLLATE "C" NOT NULL,
  messages_used integer NOT NULL DEFAULT 0,
  CONSTRAINT allowance_seats_allowance_id_fkey FOREIGN KEY (allowance_id) REFERENCES allowances(id) ON DELETE CASCADE,
  CONSTRAINT allowance_seats_pkey PRIMARY KEY (allowance_id, person)
);

CREATE TABLE allowances (
  id text COLLATE "C" NOT NULL,
  tier text NOT NULL,
  expires_at timestamp with time zone,
  CONSTRAINT allowances_pkey PRIMARY KEY (id),
  CONSTRAINT allowances_tier_check CHECK (tier = ANY (ARRAY['anonymous'::text, 'signed_in'::text]))
);

CREATE TABLE api_keys (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  hash text COLLATE "C" NOT NULL,
  last4 text NOT NULL,
  created_at timestamp with time zone NOT NULL,
  expires_at timestamp with time zone,
  revoked_at timestamp with time zone,
  scopes text[],
  holder_id text COLLATE "C",
  CONSTRAINT api_keys_app_id_fkey FOREIGN KEY (app_id) REFERENCES apps(id),
  CONSTRAINT api_keys_hash_key UNIQUE (hash),
  CONSTRAINT api_keys_holder_id_fkey FOREIGN KEY (holder_id) REFERENCES users(id) ON DELETE SET NULL,
  CONSTRAINT api_keys_pkey PRIMARY KEY (id)
);
CREATE INDEX api_keys_by_app ON api_keys USING btree (app_id);
CREATE INDEX api_keys_by_holder ON api_keys USING btree (holder_id) WHERE holder_id IS NOT NULL;

CREATE TABLE apps (
  id text COLLATE "C" NOT NULL,
  account_id text COLLATE "C" NOT NULL,
  allowance_id text COLLATE "C",
  name text NOT NULL,
  status text NOT NULL DEFAULT 'active'::text,
  api_version text NOT NULL,
  settings jsonb NOT NULL DEFAULT '{}'::jsonb,
  join_code text COLLATE "C" NOT NULL,
  claim_token_hash text COLLATE "C",
  created_at timestamp with time zone NOT NULL,
  emptied_at timestamp with time zone,
  claimed_at timestamp with time zone,
  CONSTRAINT apps_account_id_fkey FOREIGN KEY (account_id) REFERENCES accounts(id),
  CONSTRAINT apps_allowance_id_fkey FOREIGN KEY (allowance_id) REFERENCES allowances(id),
  CONSTRAINT apps_claim_token_hash_key UNIQUE (claim_token_hash),
  CONSTRAINT apps_join_code_key UNIQUE (join_code),
  CONSTRAINT apps_pkey PRIMARY KEY (id),
  CONSTRAINT apps_status_check CHECK (status = ANY (ARRAY['active'::text, 'suspended'::text, 'deleted'::text]))
);
CREATE INDEX apps_by_account ON apps USING btree (account_id);
CREATE INDEX apps_by_allowance ON apps USING btree (allowance_id) WHERE allowance_id IS NOT NULL;

CREATE TABLE audit_entries (
  id text COLLATE "C" NOT NULL,
  account_id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C",
  actor text NOT NULL,
  action text NOT NULL,
  target text NOT NULL,
  created_at timestamp with time zone NOT NULL,
  CONSTRAINT audit_entries_account_id_fkey FOREIGN KEY (account_id) REFERENCES accounts(id) ON DELETE CASCADE,
  CONSTRAINT audit_entries_pkey PRIMARY KEY (id)
);
CREATE INDEX audit_entries_by_account ON audit_entries USING btree (account_id, id);

CREATE TABLE broadcast_recipients (
  id text COLLATE "C" NOT NULL,
  broadcast_id text COLLATE "C" NOT NULL,
  "position" integer NOT NULL,
  address text,
  recipient text COLLATE "C",
  spelling text COLLATE "C",
  contact_id text COLLATE "C",
  content json,
  status text NOT NULL,
  message_id text COLLATE "C",
  error json,
  CONSTRAINT broadcast_recipients_broadcast_id_fkey FOREIGN KEY (broadcast_id) REFERENCES broadcasts(id) ON DELETE CASCADE,
  CONSTRAINT broadcast_recipients_pkey PRIMARY KEY (id),
  CONSTRAINT broadcast_recipients_status_check CHECK (status = ANY (ARRAY['waiting'::text, 'held'::text, 'queued'::text, 'sent'::text, 'failed'::text, 'skipped'::text]))
);
CREATE INDEX broadcast_recipients_by_contact ON broadcast_recipients USING btree (contact_id) WHERE contact_id IS NOT NULL;
CREATE INDEX broadcast_recipients_by_message ON broadcast_recipients USING btree (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX broadcast_recipients_by_recipient ON broadcast_recipients USING btree (recipient) WHERE recipient IS NOT NULL;
CREATE INDEX broadcast_recipients_by_spelling ON broadcast_recipients USING btree (spelling) WHERE spelling IS NOT NULL;
CREATE INDEX broadcast_recipients_by_status ON broadcast_recipients USING btree (broadcast_id, status, id);

CREATE TABLE broadcasts (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  sender_id text COLLATE "C" NOT NULL,
  status text NOT NULL,
  send json NOT NULL,
  request_id text NOT NULL,
  next_at timestamp with time zone,
  hold json,
  held_until timestamp with time zone,
  created_at timestamp with time zone NOT NULL,
  ended_at timestamp with time zone,
  CONSTRAINT broadcasts_app_id_fkey FOREIGN KEY (app_id) REFERENCES apps(id) ON DELETE CASCADE,
  CONSTRAINT broadcasts_pkey PRIMARY KEY (id),
  CONSTRAINT broadcasts_status_check CHECK (status = ANY (ARRAY['running'::text, 'completed'::text, 'cancelled'::text]))
);
CREATE INDEX broadcasts_by_app ON broadcasts USING btree (app_id, livemode, id);
CREATE INDEX broadcasts_by_next ON broadcasts USING btree (next_at) WHERE next_at IS NOT NULL;

CREATE TABLE contact_addresses (
  address text COLLATE "C" NOT NULL,
  contact_id text COLLATE "C" NOT NULL,
  former boolean NOT NULL,
  CONSTRAINT contact_addresses_contact_id_fkey FOREIGN KEY (contact_id) REFERENCES contacts(id) ON DELETE CASCADE,
  CONSTRAINT contact_addresses_pkey PRIMARY KEY (address, contact_id)
);
CREATE INDEX contact_addresses_by_contact ON contact_addresses USING btree (contact_id);

CREATE TABLE contacts (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  channel text NOT NULL,
  recipient text COLLATE "C" NOT NULL,
  display_name text,
  address json NOT NULL,
  external_id text,
  created_at timestamp with time zone NOT NULL,
  alias text COLLATE "C",
  kind text,
  is_bot boolean,
  metadata json,
  CONSTRAINT contacts_pkey PRIMARY KEY (id),
  CONSTRAINT contacts_recipient_app_id_livemode_channel_key UNIQUE (recipient, app_id, livemode, channel)
);
CREATE INDEX contacts_by_alias ON contacts USING btree (alias) WHERE alias IS NOT NULL;
CREATE INDEX contacts_by_app ON contacts USING btree (app_id, livemode, id);
CREATE INDEX contacts_by_external_id ON contacts USING btree (external_id, app_id, livemode, id) WHERE external_id IS NOT NULL;
CREATE INDEX contacts_by_words ON contacts USING gin (contact_entries(app_id, livemode, display_name, address, external_id));

CREATE TABLE conversations (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  channel text NOT NULL,
  sender_id text COLLATE "C" NOT NULL,
  contact_id text COLLATE "C" NOT NULL,
  recipient text COLLATE "C" NOT NULL,
  opted_in boolean NOT NULL,
  metadata json,
  last_inbound_at timestamp with time zone,
  blocked_at timestamp with time zone,
  created_at timestamp with time zone NOT NULL,
  thread text,
  window_until timestamp with time zone,
  window_notice_at timestamp with time zone,
  control text,
  admitted boolean,
  opted_out_at timestamp with time zone,
  marketing_opted_out_at timestamp with time zone,
  marketing_chosen_at timestamp with time zone,
  kind text,
  title text,
  topic text COLLATE "C",
  parent_id text COLLATE "C",
  engaged boolean,
  addressed_album text,
  unheard_at timestamp with time zone,
  unheard_reason text,
  taken_by text,
  CONSTRAINT conversations_pkey PRIMARY KEY (id)
) WITH (fillfactor=80);
CREATE INDEX conversations_blocked ON conversations USING btree (blocked_at) WHERE blocked_at IS NOT NULL;
CREATE INDEX conversations_by_activity ON conversations USING btree (app_id, livemode, COALESCE(last_inbound_at, created_at), id);
CREATE INDEX conversations_by_app ON conversations USING btree (app_id, livemode, id);
CREATE INDEX conversations_by_sender ON conversations USING btree (sender_id, app_id, livemode, id);
CREATE INDEX conversations_closing ON conversations USING btree (window_notice_at) WHERE window_notice_at IS NOT NULL;
CREATE INDEX conversations_with_humans ON conversations USING btree (app_id, livemode, id) WHERE control = 'human'::text;
CREATE UNIQUE INDEX conversations_by_contact ON conversations USING btree (contact_id, COALESCE(topic, ''::text), sender_id);

CREATE TABLE device_authorizations (
  code_hash text COLLATE "C" NOT NULL,
  user_code text COLLATE "C" NOT NULL,
  status text NOT NULL DEFAULT 'pending'::text,
  claims boolean NOT NULL,
  app_id text COLLATE "C",
  proof_key_id text COLLATE "C",
  user_id text COLLATE "C",
  network text NOT NULL,
  polled_at timestamp with time zone,
  created_at timestamp with time zone NOT NULL,
  expires_at timestamp with time zone NOT NULL,
  CONSTRAINT device_authorizations_app_id_fkey FOREIGN KEY (app_id) REFERENCES apps(id) ON DELETE CASCADE,
  CONSTRAINT device_authorizations_pkey PRIMARY KEY (code_hash),
  CONSTRAINT device_authorizations_status_check CHECK (status = ANY (ARRAY['pending'::text, 'approved'::text, 'denied'::text, 'collected'::text])),
  CONSTRAINT device_authorizations_user_code_key UNIQUE (user_code),
  CONSTRAINT device_authorizations_user_id_fkey FOREIGN KEY (user_id) REFERENCES users(id) ON DELETE CASCADE
);
CREATE INDEX device_authorizations_by_app ON device_authorizations USING btree (app_id) WHERE app_id IS NOT NULL;
CREATE INDEX device_authorizations_by_expiry ON device_authorizations USING btree (expires_at);

CREATE TABLE erasures (
  conversation_id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  sender_id text COLLATE "C" NOT NULL,
  step text NOT NULL DEFAULT 'messages'::text,
  done_to text COLLATE "C" NOT NULL DEFAULT ''::text,
  CONSTRAINT erasures_pkey PRIMARY KEY (conversation_id),
  CONSTRAINT erasures_step_check CHECK (step = ANY (ARRAY['messages'::text, 'events'::text, 'answers'::text]))
);

CREATE TABLE events (
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  id text COLLATE "C" NOT NULL,
  seq bigint NOT NULL,
  type text NOT NULL,
  conversation_id text COLLATE "C",
  webhook_failed boolean NOT NULL DEFAULT false,
  body text NOT NULL,
  from_id text COLLATE "C",
  CONSTRAINT events_pkey PRIMARY KEY (app_id, livemode, id)
);
CREATE INDEX events_by_conversation ON events USING btree (conversation_id, id);
CREATE INDEX events_by_type ON events USING btree (type, app_id, livemode, id);
CREATE INDEX events_by_writer ON events USING btree (from_id, id) WHERE from_id IS NOT NULL;

CREATE TABLE feeds (
  channel text NOT NULL,
  vendor_id text COLLATE "C" NOT NULL,
  sender_id text COLLATE "C" NOT NULL,
  cursor text,
  owner text COLLATE "C",
  token text COLLATE "C",
  CONSTRAINT feeds_pkey PRIMARY KEY (channel, vendor_id),
  CONSTRAINT feeds_sender_id_fkey FOREIGN KEY (sender_id) REFERENCES senders(id),
  CONSTRAINT feeds_sender_id_key UNIQUE (sender_id)
) WITH (fillfactor=50);

CREATE TABLE files (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  conversation_id text COLLATE "C",
  mime_type text NOT NULL,
  size_bytes integer NOT NULL,
  filename text,
  codec text,
  width integer,
  height integer,
  uploaded boolean NOT NULL,
  state text NOT NULL,
  created_at timestamp with time zone NOT NULL,
  expires_at timestamp with time zone NOT NULL,
  remove_at timestamp with time zone NOT NULL,
  withdrawn boolean,
  store_marker text,
  unread_at timestamp with time zone,
  audio_channels integer,
  CONSTRAINT files_pkey PRIMARY KEY (id),
  CONSTRAINT files_state_check CHECK (state = ANY (ARRAY['provisional'::text, 'kept'::text, 'removing'::text]))
);
CREATE INDEX files_by_conversation ON files USING btree (conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX files_by_removal ON files USING btree (remove_at);
CREATE INDEX files_uploaded ON files USING btree (app_id, livemode, created_at) WHERE uploaded;

CREATE TABLE idempotency_records (
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  key text COLLATE "C" NOT NULL,
  fingerprint text NOT NULL,
  request_id text NOT NULL,
  status integer,
  body text,
  conversation_id text COLLATE "C",
  expires_at timestamp with time zone NOT NULL,
  CONSTRAINT idempotency_records_pkey PRIMARY KEY (app_id, livemode, key)
);
CREATE INDEX idempotency_records_by_expiry ON idempotency_records USING btree (expires_at);

CREATE TABLE identities (
  issuer text COLLATE "C" NOT NULL,
  subject text COLLATE "C" NOT NULL,
  verified boolean NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  CONSTRAINT identities_pkey PRIMARY KEY (issuer, subject, verified),
  CONSTRAINT identities_user_id_fkey FOREIGN KEY (user_id) REFERENCES users(id) ON DELETE CASCADE
);
CREATE INDEX identities_by_user ON identities USING btree (user_id);

CREATE TABLE installation (
  only_row boolean NOT NULL DEFAULT true,
  secret_key_check text NOT NULL,
  home text NOT NULL DEFAULT database_identity(),
  cluster_id uuid NOT NULL DEFAULT gen_random_uuid(),
  migration integer,
  CONSTRAINT installation_only_row_check CHECK (only_row),
  CONSTRAINT installation_pkey PRIMARY KEY (only_row),
  CONSTRAINT "this release is older than the database: upgrade it" CHECK (COALESCE(migration, 0) >= 29)
);

CREATE TABLE invites (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  sender_id text COLLATE "C" NOT NULL,
  code_hash text COLLATE "C" NOT NULL,
  external_id text NOT NULL,
  contact_id text COLLATE "C",
  opening text,
  created_at timestamp with time zone NOT NULL,
  expires_at timestamp with time zone NOT NULL,
  CONSTRAINT invites_code_hash_key UNIQUE (code_hash),
  CONSTRAINT invites_pkey PRIMARY KEY (id),
  CONSTRAINT invites_sender_id_fkey FOREIGN KEY (sender_id) REFERENCES senders(id) ON DELETE CASCADE
);
CREATE INDEX invites_by_app ON invites USING btree (app_id, livemode, external_id);
CREATE INDEX invites_by_contact ON invites USING btree (contact_id) WHERE contact_id IS NOT NULL;
CREATE INDEX invites_by_expiry ON invites USING btree (expires_at);

CREATE TABLE lane_tails (
  lane text COLLATE "C" NOT NULL,
  "position" bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  item json NOT NULL,
  CONSTRAINT lane_tails_pkey PRIMARY KEY (lane, "position")
) WITH (vacuum_truncate=false, autovacuum_vacuum_scale_factor=0, autovacuum_vacuum_threshold=5000, autovacuum_vacuum_cost_delay=0);

CREATE TABLE lanes (
  name text COLLATE "C" NOT NULL,
  kind text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  target text COLLATE "C" NOT NULL,
  due_at timestamp with time zone NOT NULL,
  owner text COLLATE "C",
  token text COLLATE "C",
  interrupted boolean NOT NULL DEFAULT false,
  hurried boolean NOT NULL DEFAULT false,
  rests_until timestamp with time zone,
  reserved_until timestamp with time zone,
  "position" bigint NOT NULL DEFAULT nextval('lane_tails_position_seq'::regclass),
  item json NOT NULL,
  faults integer NOT NULL DEFAULT 0,
  CONSTRAINT lanes_pkey PRIMARY KEY (name)
) WITH (fillfactor=70, vacuum_truncate=false, autovacuum_vacuum_scale_factor=0, autovacuum_vacuum_threshold=5000, autovacuum_vacuum_cost_delay=0);
CREATE INDEX lanes_due ON lanes USING btree (kind, target, due_at);

CREATE TABLE listeners (
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  via text NOT NULL,
  process text NOT NULL,
  at timestamp with time zone NOT NULL,
  until timestamp with time zone NOT NULL,
  CONSTRAINT listeners_app_id_fkey FOREIGN KEY (app_id) REFERENCES apps(id) ON DELETE CASCADE,
  CONSTRAINT listeners_pkey PRIMARY KEY (app_id, livemode, via, process)
) WITH (fillfactor=50);

CREATE TABLE log_heads (
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  seq bigint NOT NULL DEFAULT 0,
  last_id text COLLATE "C" NOT NULL DEFAULT ''::text,
  CONSTRAINT log_heads_pkey PRIMARY KEY (app_id, livemode)
) WITH (fillfactor=50);

CREATE TABLE log_starts (
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  seq bigint NOT NULL DEFAULT 0,
  id text COLLATE "C" NOT NULL DEFAULT ''::text,
  CONSTRAINT log_starts_pkey PRIMARY KEY (app_id, livemode)
);

CREATE TABLE login_links (
  hash text COLLATE "C" NOT NULL,
  email text,
  operator boolean NOT NULL,
  expires_at timestamp with time zone NOT NULL,
  CONSTRAINT login_links_pkey PRIMARY KEY (hash)
);

CREATE TABLE mcp_bookmarks (
  key_id text COLLATE "C" NOT NULL,
  type text NOT NULL,
  event_id text COLLATE "C" NOT NULL,
  CONSTRAINT mcp_bookmarks_key_id_fkey FOREIGN KEY (key_id) REFERENCES api_keys(id) ON DELETE CASCADE,
  CONSTRAINT mcp_bookmarks_pkey PRIMARY KEY (key_id, type)
);

CREATE TABLE member_invites (
  id text COLLATE "C" NOT NULL,
  hash text COLLATE "C" NOT NULL,
  account_id text COLLATE "C" NOT NULL,
  role text NOT NULL,
  user_id text COLLATE "C",
  made_by text COLLATE "C" NOT NULL,
  expires_at timestamp with time zone NOT NULL,
  CONSTRAINT member_invites_account_id_fkey FOREIGN KEY (account_id) REFERENCES accounts(id) ON DELETE CASCADE,
  CONSTRAINT member_invites_hash_key UNIQUE (hash),
  CONSTRAINT member_invites_made_by_fkey FOREIGN KEY (made_by) REFERENCES users(id) ON DELETE CASCADE,
  CONSTRAINT member_invites_pkey PRIMARY KEY (id),
  CONSTRAINT member_invites_user_id_fkey FOREIGN KEY (user_id) REFERENCES users(id) ON DELETE CASCADE
);
CREATE INDEX member_invites_by_account ON member_invites USING btree (account_id);

CREATE TABLE members (
  account_id text COLLATE "C" NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  role text NOT NULL,
  created_at timestamp with time zone NOT NULL,
  CONSTRAINT members_account_id_fkey FOREIGN KEY (account_id) REFERENCES accounts(id),
  CONSTRAINT members_pkey PRIMARY KEY (account_id, user_id),
  CONSTRAINT members_role_check CHECK (role = ANY (ARRAY['owner'::text, 'developer'::text, 'staff'::text])),
  CONSTRAINT members_user_id_fkey FOREIGN KEY (user_id) REFERENCES users(id) ON DELETE CASCADE
);
CREATE INDEX members_by_user ON members USING btree (user_id);

CREATE TABLE memberships (
  sender_id text COLLATE "C" NOT NULL,
  recipient text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  CONSTRAINT memberships_pkey PRIMARY KEY (recipient, sender_id)
);

CREATE TABLE merged_ids (
  id text COLLATE "C" NOT NULL,
  into_id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  CONSTRAINT merged_ids_app_id_fkey FOREIGN KEY (app_id) REFERENCES apps(id) ON DELETE CASCADE,
  CONSTRAINT merged_ids_pkey PRIMARY KEY (id)
);
CREATE INDEX merged_ids_by_target ON merged_ids USING btree (into_id);

CREATE TABLE message_parts (
  key text COLLATE "C" NOT NULL,
  message_id text COLLATE "C" NOT NULL,
  CONSTRAINT message_parts_message_id_fkey FOREIGN KEY (message_id) REFERENCES messages(id) ON DELETE CASCADE,
  CONSTRAINT message_parts_pkey PRIMARY KEY (key)
);
CREATE INDEX message_parts_by_message ON message_parts USING btree (message_id);

CREATE TABLE messages (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  conversation_id text COLLATE "C" NOT NULL,
  direction text NOT NULL,
  status text NOT NULL,
  content json NOT NULL,
  metadata json,
  reply_to text COLLATE "C",
  delivered_as json,
  error json,
  channel_message_id text COLLATE "C",
  request_id text,
  reply_key text COLLATE "C",
  created_at timestamp with time zone NOT NULL,
  updated_at timestamp with time zone NOT NULL,
  plan json,
  parts json,
  on_unknown text,
  withdrawn boolean,
  edited_at timestamp with time zone,
  edit_of text COLLATE "C",
  album text,
  original json,
  attachment_key text,
  doubted_at timestamp with time zone,
  reaction json,
  if_latest text COLLATE "C",
  expires_at timestamp with time zone,
  send_at timestamp with time zone,
  scheduled boolean,
  author text,
  then_control text,
  answered boolean,
  turn_id text COLLATE "C",
  left_at timestamp with time zone,
  sent_instead json,
  answers_at timestamp with time zone,
  fallback json,
  due_in text COLLATE "C",
  from_id text COLLATE "C",
  addressed boolean,
  quiet boolean,
  author_name text,
  broadcast_id text COLLATE "C",
  CONSTRAINT messages_pkey PRIMARY KEY (id)
);
CREATE INDEX messages_by_conversation ON messages USING btree (conversation_id, id);
CREATE INDEX messages_by_file ON messages USING gin (files_named(content, sent_instead, fallback, plan)) WHERE direction = 'out'::text AND may_name_files(content, sent_instead, fallback, plan);
CREATE INDEX messages_by_words ON messages USING gin (message_entries(id, app_id, livemode, conversation_id, content)) WITH (gin_pending_list_limit='1024') WHERE status <> ALL (ARRAY['queued'::text, 'unsent'::text, 'abandoned'::text]);
CREATE INDEX messages_by_writer ON messages USING btree (from_id, id) WHERE from_id IS NOT NULL;
CREATE INDEX messages_falling_due ON messages USING btree (COALESCE(due_in, ''::text), send_at, id) WHERE scheduled;
CREATE INDEX messages_once_scheduled ON messages USING btree (conversation_id, send_at) WHERE send_at IS NOT NULL;
CREATE INDEX messages_scheduled_by_app ON messages USING btree (app_id, livemode, id) WHERE scheduled;
CREATE INDEX messages_with_files ON messages USING btree (conversation_id) WHERE direction = 'out'::text AND may_name_files(content, sent_instead, fallback, plan);
CREATE TRIGGER follow_broadcast_message AFTER UPDATE OF status ON messages FOR EACH ROW WHEN (new.broadcast_id IS NOT NULL AND new.status <> old.status) EXECUTE FUNCTION follow_broadcast_message();
CREATE UNIQUE INDEX messages_by_channel_id ON messages USING btree (((conversation_id || '/'::text) || channel_message_id)) WHERE channel_message_id IS NOT NULL;
CREATE UNIQUE INDEX messages_by_reply_key ON messages USING btree (reply_key) WHERE reply_key IS NOT NULL;

CREATE TABLE participants (
  group_id text COLLATE "C" NOT NULL,
  contact_id text COLLATE "C" NOT NULL,
  CONSTRAINT participants_contact_id_fkey FOREIGN KEY (contact_id) REFERENCES contacts(id) ON DELETE CASCADE,
  CONSTRAINT participants_group_id_fkey FOREIGN KEY (group_id) REFERENCES contacts(id) ON DELETE CASCADE,
  CONSTRAINT participants_pkey PRIMARY KEY (group_id, contact_id)
);
CREATE INDEX participants_by_contact ON participants USING btree (contact_id);

CREATE TABLE pushed_updates (
  sender_id text COLLATE "C" NOT NULL,
  "position" bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  payload text NOT NULL,
  before_restore boolean NOT NULL DEFAULT false,
  created_at timestamp with time zone NOT NULL,
  CONSTRAINT pushed_updates_pkey PRIMARY KEY (sender_id, "position"),
  CONSTRAINT pushed_updates_sender_id_fkey FOREIGN KEY (sender_id) REFERENCES senders(id) ON DELETE CASCADE
) WITH (vacuum_truncate=false, autovacuum_vacuum_scale_factor=0, autovacuum_vacuum_threshold=5000);
CREATE INDEX pushed_updates_by_age ON pushed_updates USING btree (created_at);

CREATE TABLE receipts (
  key text COLLATE "C" NOT NULL,
  message_id text COLLATE "C",
  part integer,
  progress integer NOT NULL,
  refusal json,
  created_at timestamp with time zone NOT NULL,
  CONSTRAINT receipts_pkey PRIMARY KEY (key)
) WITH (fillfactor=70);
CREATE INDEX receipts_by_age ON receipts USING btree (created_at);
CREATE INDEX receipts_by_message ON receipts USING btree (message_id) WHERE message_id IS NOT NULL;

CREATE TABLE removed_ids (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  CONSTRAINT removed_ids_pkey PRIMARY KEY (id)
);

CREATE TABLE retention (
  only_row boolean NOT NULL DEFAULT true,
  active_at timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
  horizon text COLLATE "C" NOT NULL DEFAULT ''::text,
  kept_days integer NOT NULL DEFAULT 0,
  kept_until timestamp with time zone NOT NULL DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone,
  CONSTRAINT retention_only_row_check CHECK (only_row),
  CONSTRAINT retention_pkey PRIMARY KEY (only_row)
);

CREATE TABLE schema_functions (
  digest text NOT NULL,
  CONSTRAINT schema_functions_pkey PRIMARY KEY (digest)
);

CREATE TABLE senders (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C",
  channel text NOT NULL,
  vendor_id text COLLATE "C" NOT NULL,
  credentials text NOT NULL,
  display_name text NOT NULL,
  address json NOT NULL,
  status text NOT NULL,
  status_reason text,
  throttled_until timestamp with time zone,
  signals_from timestamp with time zone,
  paused_until timestamp with time zone,
  created_at timestamp with time zone NOT NULL,
  problem json,
  state json,
  reply_only boolean NOT NULL DEFAULT false,
  vendor_account text COLLATE "C",
  access text NOT NULL DEFAULT 'open'::text,
  groups text NOT NULL DEFAULT 'off'::text,
  wake_words text[] NOT NULL DEFAULT '{}'::text[],
  group_ignored_at timestamp with time zone,
  starts_per_hour integer,
  starts_per_day integer,
  CONSTRAINT senders_access_check CHECK (access = ANY (ARRAY['open'::text, 'invited'::text])),
  CONSTRAINT senders_app_id_fkey FOREIGN KEY (app_id) REFERENCES apps(id),
  CONSTRAINT senders_groups_check CHECK (groups = ANY (ARRAY['off'::text, 'addressed'::text, 'context'::text, 'all'::text])),
  CONSTRAINT senders_pkey PRIMARY KEY (id),
  CONSTRAINT senders_status_check CHECK (status = ANY (ARRAY['active'::text, 'pending'::text, 'flagged'::text, 'banned'::text]))
);
CREATE INDEX senders_by_app ON senders USING btree (app_id, id);
CREATE INDEX senders_by_vendor_account ON senders USING btree (vendor_account) WHERE vendor_account IS NOT NULL;
CREATE INDEX senders_throttled ON senders USING btree (throttled_until) WHERE throttled_until IS NOT NULL;
CREATE UNIQUE INDEX senders_once_per_app ON senders USING btree (channel, vendor_id, COALESCE(app_id, ''::text));
CREATE UNIQUE INDEX senders_one_holder ON senders USING btree (channel, vendor_id) WHERE status <> 'banned'::text;

CREATE TABLE sessions (
  hash text COLLATE "C" NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  expires_at timestamp with time zone NOT NULL,
  CONSTRAINT sessions_pkey PRIMARY KEY (hash),
  CONSTRAINT sessions_user_id_fkey FOREIGN KEY (user_id) REFERENCES users(id) ON DELETE CASCADE
);
CREATE INDEX sessions_by_expiry ON sessions USING btree (expires_at);

CREATE TABLE set_aside (
  id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
  kind text NOT NULL,
  app_id text COLLATE "C",
  conversation_id text COLLATE "C",
  sender_id text COLLATE "C",
  recipient text COLLATE "C",
  subject text COLLATE "C",
  lane json,
  item text NOT NULL,
  in_doubt boolean NOT NULL DEFAULT false,
  cause text NOT NULL,
  retry boolean NOT NULL DEFAULT false,
  created_at timestamp with time zone NOT NULL,
  CONSTRAINT set_aside_app_id_fkey FOREIGN KEY (app_id) REFERENCES apps(id) ON DELETE CASCADE,
  CONSTRAINT set_aside_conversation_id_fkey FOREIGN KEY (conversation_id) REFERENCES conversations(id) ON DELETE CASCADE,
  CONSTRAINT set_aside_pkey PRIMARY KEY (id),
  CONSTRAINT set_aside_sender_id_fkey FOREIGN KEY (sender_id) REFERENCES senders(id) ON DELETE CASCADE
);
CREATE INDEX set_aside_by_app ON set_aside USING btree (app_id);
CREATE INDEX set_aside_by_conversation ON set_aside USING btree (conversation_id);
CREATE INDEX set_aside_by_person ON set_aside USING btree (sender_id, recipient);
CREATE INDEX set_aside_to_retry ON set_aside USING btree (sender_id) WHERE retry;
CREATE UNIQUE INDEX set_aside_updates ON set_aside USING btree (sender_id, md5(item)) WHERE kind = 'update'::text;

CREATE TABLE starts (
  conversation_id text COLLATE "C" NOT NULL,
  sender_id text COLLATE "C" NOT NULL,
  account_id text COLLATE "C" NOT NULL,
  content_digest text NOT NULL,
  created_at timestamp with time zone NOT NULL,
  CONSTRAINT starts_pkey PRIMARY KEY (conversation_id)
);
CREATE INDEX starts_by_account ON starts USING btree (account_id, created_at);

CREATE TABLE templates (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  sender_id text COLLATE "C" NOT NULL,
  vendor_id text COLLATE "C" NOT NULL,
  name text NOT NULL,
  language text NOT NULL,
  category text NOT NULL,
  status text NOT NULL,
  components json NOT NULL,
  rejection_reason text,
  created_at timestamp with time zone NOT NULL,
  updated_at timestamp with time zone NOT NULL,
  CONSTRAINT templates_pkey PRIMARY KEY (id),
  CONSTRAINT templates_sender_id_fkey FOREIGN KEY (sender_id) REFERENCES senders(id) ON DELETE CASCADE,
  CONSTRAINT templates_sender_id_name_language_key UNIQUE (sender_id, name, language)
);
CREATE INDEX templates_by_app ON templates USING btree (app_id, livemode, id);

CREATE TABLE trace_notes (
  conversation_id text COLLATE "C" NOT NULL,
  kind text NOT NULL,
  code text NOT NULL,
  detail json,
  at timestamp with time zone NOT NULL,
  CONSTRAINT trace_notes_conversation_id_fkey FOREIGN KEY (conversation_id) REFERENCES conversations(id) ON DELETE CASCADE,
  CONSTRAINT trace_notes_pkey PRIMARY KEY (conversation_id, kind, code)
) WITH (fillfactor=70);
CREATE INDEX trace_notes_by_age ON trace_notes USING btree (at);

CREATE TABLE turn_states (
  conversation_id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  answered_to text COLLATE "C",
  waiting_since timestamp with time zone,
  reason text NOT NULL DEFAULT 'message'::text,
  burst_since timestamp with time zone,
  heard_at timestamp with time zone,
  attempts integer NOT NULL DEFAULT 0,
  turn_id text COLLATE "C",
  available_at timestamp with time zone NOT NULL,
  writer text COLLATE "C" NOT NULL DEFAULT ''::text,
  CONSTRAINT turn_states_conversation_id_fkey FOREIGN KEY (conversation_id) REFERENCES conversations(id) ON DELETE CASCADE,
  CONSTRAINT turn_states_pkey PRIMARY KEY (conversation_id, writer)
) WITH (fillfactor=80, autovacuum_vacuum_scale_factor=0, autovacuum_vacuum_threshold=5000);
CREATE INDEX turn_states_by_writer ON turn_states USING btree (writer) WHERE writer <> ''::text;
CREATE INDEX turn_states_failed ON turn_states USING btree (app_id, livemode) WHERE attempts >= 5;
CREATE INDEX turn_states_waiting ON turn_states USING btree (app_id, livemode, (reason = 'started'::text), waiting_since) WHERE waiting_since IS NOT NULL AND attempts < 5;

CREATE TABLE turn_takers (
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  since text COLLATE "C" NOT NULL DEFAULT ''::text,
  first_claim text COLLATE "C",
  scanned_to text COLLATE "C",
  CONSTRAINT turn_takers_app_id_fkey FOREIGN KEY (app_id) REFERENCES apps(id) ON DELETE CASCADE,
  CONSTRAINT turn_takers_pkey PRIMARY KEY (app_id, livemode)
);

CREATE TABLE turned_away (
  sender_id text COLLATE "C" NOT NULL,
  person text COLLATE "C" NOT NULL,
  created_at timestamp with time zone NOT NULL,
  CONSTRAINT turned_away_pkey PRIMARY KEY (sender_id, person),
  CONSTRAINT turned_away_sender_id_fkey FOREIGN KEY (sender_id) REFERENCES senders(id) ON DELETE CASCADE
);
CREATE INDEX turned_away_by_age ON turned_away USING btree (created_at);

CREATE TABLE turns (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  conversation_id text COLLATE "C" NOT NULL,
  status text NOT NULL,
  reason text NOT NULL,
  attempt integer NOT NULL,
  after_event text COLLATE "C" NOT NULL,
  last_event text COLLATE "C" NOT NULL,
  messages text[] NOT NULL,
  bytes integer NOT NULL,
  latest_message text COLLATE "C",
  sent text[] NOT NULL,
  sends text[] NOT NULL,
  answer text[],
  error text,
  history integer NOT NULL,
  history_of text NOT NULL,
  lease_seconds integer NOT NULL,
  endpoint_id text COLLATE "C",
  created_at timestamp with time zone NOT NULL,
  expires_at timestamp with time zone NOT NULL,
  ended_at timestamp with time zone,
  writer text COLLATE "C" NOT NULL DEFAULT ''::text,
  CONSTRAINT turns_conversation_id_writer_fkey FOREIGN KEY (conversation_id, writer) REFERENCES turn_states(conversation_id, writer) ON DELETE CASCADE,
  CONSTRAINT turns_pkey PRIMARY KEY (id)
);
CREATE INDEX turns_by_app ON turns USING btree (app_id, livemode, id);
CREATE INDEX turns_by_conversation ON turns USING btree (conversation_id, id);
CREATE INDEX turns_unanswered ON turns USING btree (app_id, livemode, id) WHERE status <> 'answered'::text;

CREATE TABLE users (
  id text COLLATE "C" NOT NULL,
  name text NOT NULL,
  provider text NOT NULL,
  email text,
  account_id text COLLATE "C",
  allowance_id text COLLATE "C" NOT NULL,
  made_operator boolean NOT NULL DEFAULT false,
  created_at timestamp with time zone NOT NULL,
  CONSTRAINT users_account_id_fkey FOREIGN KEY (account_id) REFERENCES accounts(id),
  CONSTRAINT users_account_id_key UNIQUE (account_id),
  CONSTRAINT users_allowance_id_fkey FOREIGN KEY (allowance_id) REFERENCES allowances(id),
  CONSTRAINT users_allowance_id_key UNIQUE (allowance_id),
  CONSTRAINT users_email_key UNIQUE (email),
  CONSTRAINT users_pkey PRIMARY KEY (id)
);

CREATE TABLE webhook_deliveries (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  endpoint_id text COLLATE "C" NOT NULL,
  event_id text COLLATE "C" NOT NULL,
  status text NOT NULL DEFAULT 'pending'::text,
  attempts jsonb NOT NULL DEFAULT '[]'::jsonb,
  next_attempt_at timestamp with time zone,
  reopened_at timestamp with time zone,
  waiting_reply json,
  error json,
  created_at timestamp with time zone NOT NULL,
  held_until timestamp with time zone,
  holds integer,
  acked_at timestamp with time zone,
  burst text[],
  merged_into text COLLATE "C",
  turn_id text COLLATE "C",
  skipped_at timestamp with time zone,
  needs_turn boolean,
  CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (id)
);
CREATE INDEX webhook_deliveries_by_app ON webhook_deliveries USING btree (app_id, livemode, id);
CREATE INDEX webhook_deliveries_by_endpoint ON webhook_deliveries USING btree (endpoint_id, id);
CREATE INDEX webhook_deliveries_by_event ON webhook_deliveries USING btree (event_id);
CREATE INDEX webhook_deliveries_undelivered ON webhook_deliveries USING btree (NULLIF(status, 'delivered'::text), app_id, livemode, id) WHERE NULLIF(status, 'delivered'::text) IS NOT NULL;

CREATE TABLE webhook_endpoints (
  id text COLLATE "C" NOT NULL,
  app_id text COLLATE "C" NOT NULL,
  livemode boolean NOT NULL,
  url text NOT NULL,
  events text[] NOT NULL,
  description text,
  status text NOT NULL DEFAULT 'enabled'::text,
  secret text NOT NULL,
  previous_secret text,
  previous_secret_until timestamp with time zone,
  created_at timestamp with time zone NOT NULL,
  ack_timeout_seconds integer,
  merge_window_ms integer,
  older_secrets text,
  CONSTRAINT webhook_endpoints_app_id_fkey FOREIGN KEY (app_id) REFERENCES apps(id),
  CONSTRAINT webhook_endpoints_pkey PRIMARY KEY (id),
  CONSTRAINT webhook_endpoints_status_check CHECK (status = ANY (ARRAY['enabled'::text, 'disabled'::text]))
);
CREATE INDEX webhook_endpoints_by_app ON webhook_endpoints USING btree (app_id, livemode, id);

CREATE TABLE workers (
  id text COLLATE "C" NOT NULL,
  role text NOT NULL,
  seen_at timestamp with time zone NOT NULL,
  process text,
  settings json,
  serving boolean NOT NULL DEFAULT true,
  standby text,
  migration integer,
  CONSTRAINT "this release is older than the database: upgrade it" CHECK (COALESCE(migration, 0) >= 29),
  CONSTRAINT workers_pkey PRIMARY KEY (id)
);
