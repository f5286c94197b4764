/** A refusal in the Bot API's own words. Its code is also the HTTP status. */
export class BotApiError extends Error {
  readonly code: number;
  readonly retryAfterSeconds: number | undefined;
  migrateTo: number | undefined;

  constructor(code: number, description: string, retryAfterSeconds?: number) {
    super(description);
    this.code = code;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export const badRequest = (reason: string) => new BotApiError(400, `Bad Request: ${reason}`);
export const unauthorized = () => new BotApiError(401, "Unauthorized");
export const forbidden = (reason: string) => new BotApiError(403, `Forbidden: ${reason}`);
export const conflict = (reason: string) => new BotApiError(409, `Conflict: ${reason}`);
export const migrated = (migrateTo: number) =>
  Object.assign(badRequest("group chat was upgraded to a supergroup chat"), { migrateTo });
export const tooLarge = () => new BotApiError(413, "Request Entity Too Large");
export const tooManyRequests = (seconds: number) =>
  new BotApiError(429, `Too Many Requests: retry after ${seconds}`, seconds);

/** For what Telegram would accept: ignoring it would let a test pass that proves nothing. */
export const notSimulated = (parameter: string) => badRequest(`the simulator does not support ${parameter}`);
