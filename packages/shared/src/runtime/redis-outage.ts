// The client gives these no code. The words in capitals are the server's own, for when it cannot take a write.
// Redis 6.2 wraps those that a script meets.
const AWAY =
  /^(Stream isn't writeable|Connection is closed|Command timed out|Socket timeout|Command aborted due to connection close|Reached the max retries per request|(ERR Error running script .* -)?(LOADING|READONLY|MASTERDOWN|NOREPLICAS|BUSY|OOM|MISCONF) )/;

/** Goes by the error, since the connection may be back by the time that anyone asks. */
export const isRedisOutage = (error: unknown) => error instanceof Error && AWAY.test(error.message);
