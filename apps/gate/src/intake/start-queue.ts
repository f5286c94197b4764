/** Enough to keep a transaction supplied, and to refuse in bulk once a budget is spent. */
const AT_ONCE = 16;

interface Queue {
  inHand: number;
  waiting: (() => void)[];
}

/**
 * A transaction accepts one start of an account. The rest of a burst wait here and go back a few at a time:
 * all at once, each would be looked up again for every one that is accepted.
 */
export function createStartQueue() {
  const queues = new Map<string, Queue>();

  return async <T>(account: string, attempt: () => Promise<T>): Promise<T> => {
    const queue = queues.get(account) ?? { inHand: 0, waiting: [] };
    queues.set(account, queue);
    if (queue.inHand < AT_ONCE) queue.inHand++;
    else await new Promise<void>((goOn) => queue.waiting.push(goOn));
    try {
      return await attempt();
    } finally {
      const next = queue.waiting.shift();
      if (next) next();
      else if (--queue.inHand === 0) queues.delete(account);
    }
  };
}
