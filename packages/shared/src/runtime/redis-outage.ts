// The client gives these no code. The words in capitals are the server's own, for when it cannot take a write.
const AWAY =
  /^(Stream isn't writeable|Connection is closed|Command timed out|Socket timeout|Command aborted due to connection close|Reached the max retries per request|(LOADING|READONLY|MASTERDOWN|BUSY|OOM|MISCONF) )/;

/** Goes by the error, since the connection may be back by the time that anyone asks. */
export const isRedisOutage = (error: unknown) => error instanceof Error && AWAY.test(error.message);
