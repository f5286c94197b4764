-- A delivery that repeats an event only to bring a turn. The previous release posts it like any other.
-- That release also calls the function `read_opt_out_words` during a rolling upgrade, so a later migration must drop it.
alter table webhook_deliveries add column needs_turn boolean;
