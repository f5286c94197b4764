import PQueue from "p-queue";

/** Enough to keep a transaction supplied, and to refuse in bulk once a budget is spent. */
const AT_ONCE = 16;

/**
 * A transaction accepts one start of an account. The rest of a burst wait here and go back a few at a time:
 * all at once, each would be looked up again for every one that is accepted.
 */
export function createStartQueue() {
  const queues = new Map<string, PQueue>();

  return <T>(account: string, attempt: () => Promise<T>): Promise<T> => {
    const queue = queues.get(account) ?? new PQueue({ concurrency: AT_ONCE }).on("idle", () => queues.delete(account));
    queues.set(account, queue);
    return queue.add(attempt);
  };
}
