-- An endpoint with all that a post needs. Its secrets stay encrypted.
create or replace function read_endpoint(endpoint text) returns json language plpgsql as $$
begin
  return (
    select to_json(matched) from (
      select id, url, status, secret, previous_secret, previous_secret_until, older_secrets, ack_timeout_seconds,
        merge_window_ms, (select api_version from apps where id = w.app_id)
      from webhook_endpoints w where id = endpoint) matched);
end $$;

-- Those of the deliveries that are still to be made, with their events. Each endpoint comes once, with the first of its own.
create or replace function load_deliveries(ids text[], lane_names text[])
returns table (delivery json, event_body text) language plpgsql as $$
begin
  return query
  -- Otherwise the plan may walk a whole index that is in the endpoints' order, to spare itself a sort.
  with wanted as materialized (select * from webhook_deliveries where id = any(ids)),
  merging as (select id from webhook_endpoints where id = any(array(select endpoint_id from wanted)) and merge_window_ms > 0)
  select json_build_object('id', d.id, 'app_id', d.app_id, 'livemode', d.livemode, 'endpoint_id', endpoint_id,
      'event_id', event_id, 'type', type, 'conversation_id', conversation_id, 'attempt_count', jsonb_array_length(attempts),
      'waiting_reply', waiting_reply, 'held_until', held_until, 'holds', holds, 'burst', burst, 'turn_id', turn_id,
      'pending_since', coalesce(reopened_at, created_at), 'needs_turn', needs_turn,
      'turn', (select json_build_object('status', status, 'ended_at', ended_at, 'expires_at', expires_at) from turns where id = turn_id),
      'mergeable', case when type = 'message.received' and burst is null and endpoint_id = any(array(select id from merging))
        then read_mergeable(lane_names[array_position(ids, d.id)], conversation_id, from_id) end,
      'endpoint', case when row_number() over (partition by endpoint_id) = 1 then read_endpoint(endpoint_id) end),
    body
  from wanted d,
    lateral (select * from events where app_id = d.app_id and livemode = d.livemode and id = d.event_id limit 1) e
  where status = 'pending' and merged_into is null
    and (from_id is null or (select true from contacts where id = from_id));
end $$;

-- Notes the turn of each delivery's latest attempt.
create or replace function attach_turns(attached json) returns void language plpgsql as $$
begin
  update webhook_deliveries d set turn_id = a.turn_id from json_to_recordset(attached) a(id text, turn_id text)
  where by_key(d.id, a.id);
end $$;

-- Records what came of deliveries.
create or replace function record_deliveries(changes json) returns void language plpgsql as $$
declare
  spreading text[];
  changed text[];
begin
  with updated as (
    update webhook_deliveries d set status = c.status, attempts = d.attempts || coalesce(c.attempt, '[]'),
      next_attempt_at = c.next_attempt_at, held_until = c.held_until, acked_at = coalesce(d.acked_at, c.acked_at),
      holds = case when c.held_until is null or c.attempt is null then d.holds else coalesce(d.holds, 0) + 1 end,
      waiting_reply = c.waiting_reply, error = c.error
    from json_to_recordset(changes) c(id text, status text, attempt jsonb, next_attempt_at timestamptz,
      held_until timestamptz, acked_at timestamptz, waiting_reply json, error json)
    where by_key(d.id, c.id) and d.status = 'pending'
      -- An attempt or a hold that an ack has overtaken must not wipe the reply that the ack left here.
      and (d.acked_at is null or c.attempt is null and c.held_until is null)
    returning d.id, d.status, cardinality(d.burst) > 1 as carries)
  select array_agg(id), array_agg(id) filter (where status = 'failed' or status = 'delivered' and carries)
  into changed, spreading from updated;
  if spreading is not null then perform spread_status(spreading); end if;

  -- An ack can overtake the answer to its own attempt. It stands, and only the attempt is added.
  if cardinality(changed) is distinct from json_array_length(changes) then
    update webhook_deliveries d set attempts = d.attempts || c.attempt
    from json_to_recordset(changes) c(id text, attempt jsonb)
    where by_key(d.id, c.id) and c.id <> all(coalesce(changed, '{}')) and d.acked_at is not null and c.attempt is not null;
  end if;
end $$;
