import { tooManyRequests } from "../http/bot-api-errors.ts";
import { type Limit, Rates } from "../http/rates.ts";

// Telegram publishes no exact figures. This is "about one a second, short bursts tolerated".
const CHAT_INTERVAL_MS = 1_000;
const CHAT_BURST = 5;
const MESSAGES_PER_BOT: Limit = { count: 30, windowMs: 1_000 };
const MESSAGES_PER_GROUP: Limit = { count: 20, windowMs: 60_000 };
const ACTIONS_IN_BURST: Limit = { count: 20, windowMs: 5_000 };
const ACTIONS_SUSTAINED: Limit = { count: 40, windowMs: 30_000 };
const NEW_TOKENS_PER_MINUTE: Limit = { count: 20, windowMs: 60_000 };
const NEW_TOKENS_PER_HOUR: Limit = { count: 600, windowMs: 3_600_000 };

/** Each method counts the call or throws a 429; a refused call is not counted. */
export class FloodLimits {
  readonly #now: () => number;
  readonly #rates = new Rates();
  /** Until when a burst has used up each chat's rate. */
  readonly #busyUntil = new Map<string, number>();
  readonly #knownTokens = new Set<string>();
  readonly #limitsTokens: boolean;

  constructor(now: () => number, limitsTokens: boolean) {
    this.#now = now;
    this.#limitsTokens = limitsTokens;
  }

  admitMessage(botId: number, chatId: number): void {
    const [chat, now] = [`${botId}:${chatId}`, this.#now()];
    const busyUntil = Math.max(this.#busyUntil.get(chat) ?? 0, now) + CHAT_INTERVAL_MS;
    const waitMs = busyUntil - now - CHAT_BURST * CHAT_INTERVAL_MS;
    if (waitMs > 0) throw tooManyRequests(Math.ceil(waitMs / 1000));
    this.#admit({ [`bot:${botId}`]: MESSAGES_PER_BOT, ...(chatId < 0 && { [`group:${chat}`]: MESSAGES_PER_GROUP }) });
    this.#busyUntil.set(chat, busyUntil);
  }

  admitChatAction(botId: number, chatId: number): void {
    const key = `actions:${botId}:${chatId}`;
    this.#admit({ [`${key}:burst`]: ACTIONS_IN_BURST, [`${key}:sustained`]: ACTIONS_SUSTAINED });
  }

  /** Telegram counts these per address; on loopback there is only one. A wrong token is new every time. */
  admitToken(token: string, isValid: boolean): void {
    if (!this.#limitsTokens || this.#knownTokens.has(token)) return;
    this.#admit({ "tokens:minute": NEW_TOKENS_PER_MINUTE, "tokens:hour": NEW_TOKENS_PER_HOUR });
    if (isValid) this.#knownTokens.add(token);
  }

  #admit(limits: Record<string, Limit>): void {
    const waitSeconds = this.#rates.wait(limits, this.#now());
    if (waitSeconds > 0) throw tooManyRequests(Math.ceil(waitSeconds));
  }
}
