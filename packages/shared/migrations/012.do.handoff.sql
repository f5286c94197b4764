-- Null stands for the agent, in `control` and in an outbound message's `author`.
alter table conversations add column control text;
create index conversations_with_humans on conversations (app_id, livemode, id) where control = 'human';

alter table messages add column author text, add column then_control text;
