-- Text as search compares it: words in lower case, without accents, with one space between them. It names every range
-- itself, since `lower` and `\w` know only ASCII in some locales. Indexes hold its results, so a change needs a reindex.
create function search_text(words text) returns text language plpgsql immutable strict parallel safe as $$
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
end $$;

create function message_text(content json) returns text language sql immutable parallel safe
return coalesce(content ->> 'text', content ->> 'label',
  coalesce(content ->> 'caption', '') || ' ' || coalesce(content ->> 'transcript', '') || ' ' || coalesce(content ->> 'filename', ''));

-- The app and mode are an entry of each index below, so a search reads only their rows. No word has an underscore.
create function search_scope(app_id text, livemode boolean) returns text language sql immutable parallel safe
return app_id || case when livemode then '_live' else '_test' end;

-- The start of an id names a period of nine hours, which lets a search try recent messages first.
create function message_entries(id text, app_id text, livemode boolean, conversation_id text, content json)
returns text[] language sql immutable parallel safe
return string_to_array(search_text(message_text(content)), ' ') || array[search_scope(app_id, livemode), conversation_id, left(id, 9)];

-- A queued message is left out, so that a send is indexed once.
create index messages_by_words on messages
  using gin ((message_entries(id, app_id, livemode, conversation_id, content) collate "C"))
  with (gin_pending_list_limit = 1024) where status not in ('queued', 'unsent', 'abandoned');

-- Every ending of a phone number is an entry, so that any run of its digits finds it.
create function contact_entries(app_id text, livemode boolean, display_name text, address json, external_id text)
returns tsvector language sql immutable parallel safe
return array_to_tsvector(
  string_to_array(search_text(coalesce(display_name, '') || ' ' || coalesce(address ->> 'username', '') || ' ' ||
    coalesce(address ->> 'handle', '') || ' ' || coalesce(address ->> 'user_id', '') || ' ' || coalesce(external_id, '')), ' ')
  || array(
    select right(digits, n) from substring(coalesce(address ->> 'phone', address ->> 'handle') from '^\+?(\d{1,20})$') digits,
      generate_series(3, length(digits)) n)
  || search_scope(app_id, livemode));

create index contacts_by_words on contacts using gin (contact_entries(app_id, livemode, display_name, address, external_id));

create index conversations_by_activity on conversations (app_id, livemode, coalesce(last_inbound_at, created_at), id);

alter table webhook_deliveries add column skipped_at timestamptz;
