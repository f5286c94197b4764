-- Fails a transaction that was sent whole, without waiting for answers, if an answer is not the one it took for granted.
create function assume(holds boolean) returns boolean language plpgsql as $$
begin
  if holds is not true then
    raise exception 'Something changed meanwhile; the transaction is made again, step by step' using errcode = 'SB001';
  end if;
  return true;
end $$;
