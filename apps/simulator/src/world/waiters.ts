/** Lets long polls sleep until something happens to a topic. */
export class Waiters {
  readonly #byTopic = new Map<string, Set<() => void>>();

  /** Resolves as soon as `isReady` holds after a wake-up, the time is over or `signal` aborts. */
  until(topic: string, isReady: () => boolean, timeoutMs: number, signal: AbortSignal): Promise<void> {
    if (timeoutMs <= 0 || signal.aborted || isReady()) return Promise.resolve();
    const checks = this.#byTopic.get(topic) ?? new Set();
    this.#byTopic.set(topic, checks);
    return new Promise((resolve) => {
      const check = () => {
        if (isReady()) finish();
      };
      const finish = () => {
        clearTimeout(timer);
        signal.removeEventListener("abort", finish);
        checks.delete(check);
        if (checks.size === 0) this.#byTopic.delete(topic);
        resolve();
      };
      const timer = setTimeout(finish, timeoutMs);
      signal.addEventListener("abort", finish);
      checks.add(check);
    });
  }

  wake(topic: string): void {
    for (const check of this.#byTopic.get(topic) ?? []) check();
  }
}

export const botTopic = (botId: number) => `${botId}`;
export const chatTopic = (botId: number, userId: number) => `${botId}:${userId}`;
