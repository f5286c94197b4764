-- A delivery that repeats an event only to bring a turn. The previous release posts it like any other.
alter table webhook_deliveries add column needs_turn boolean;

-- During a rolling upgrade that release still calls `change_deliveries`, `lock_claimable`, `read_deliveries`,
-- `read_opt_out_words`, `read_spans` and `read_turn_facts`. A later migration must drop those functions.
