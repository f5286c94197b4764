import { isContention, isOutage, type Queryable } from "../postgres/database.ts";
import { Pipeline } from "../postgres/pipeline.ts";
import { type Batcher, type BatcherOptions, createBatcher } from "../util/batcher.ts";
import type { Runtime } from "./runtime.ts";

/**
 * Locks are taken in one order, each kind sorted by id: device sign-in, account, app, sender, feed, invite, allowance, membership,
 * conversation, turn state, send or inbound lane, receipt, message, webhook lane, delivery, log head.
 */
export interface Transaction {
  sql: Queryable;
  runtime: Runtime;
  /** One instant for everything that the transaction writes. */
  now: number;
  /**
   * Lets a write travel with the next statement or the commit, which saves its round trip. It must not wait for an
   * answer of its own, nor judge one: by then the commit may have gone.
   */
  send(write: PromiseLike<unknown>): void;
  /** For telling Redis. A failure is ignored: sweeps and head checks find whatever was not announced. */
  afterCommit(announce: () => Promise<unknown>): void;
  /** A transaction that failed may have committed all the same, if only the answer was lost. */
  afterFailure(undo: () => void): void;
}

/** `begin` travels with the first statements, and `commit` with the last writes. */
export async function transact<T>(runtime: Runtime, work: (tx: Transaction) => Promise<T>): Promise<T> {
  const connection = await runtime.sql.reserve();
  const pipeline = new Pipeline(connection, connection`begin`);
  const announcements: (() => Promise<unknown>)[] = [];
  const undoings: (() => void)[] = [];
  let result: T;
  try {
    result = await work({
      sql: pipeline.sql,
      runtime,
      now: runtime.clock.now(),
      // The commit fails with the same error.
      send: (write) => void Promise.resolve(write).catch((error) => pipeline.abandon(error)),
      afterCommit: (announce) => announcements.push(announce),
      afterFailure: (undo) => undoings.push(undo),
    });
    await pipeline.close(connection`commit`);
  } catch (error) {
    pipeline.abandon(error);
    // If this fails too, the pool closes the connection.
    if (pipeline.started) await connection`rollback`.catch(() => {});
    for (const undo of undoings) undo();
    throw error;
  } finally {
    connection.release();
  }
  for (const announce of announcements) announce().catch(() => {});
  return result;
}

interface WriterOptions<Item, Result> extends Pick<BatcherOptions<Item, Result>, "maxItems" | "patience"> {
  write(items: Item[]): Promise<Result[]>;
  appOf(item: Item): string;
}

/**
 * A batcher for hot writes. After a wait for a lock each app tries alone, so one frozen worker stalls one app.
 * After any other fault but an outage each half tries alone, and so on down to the bad item, which alone fails.
 */
export function createWriter<Item, Result>(options: WriterOptions<Item, Result>): Batcher<Item, Result> {
  return createBatcher({
    run: options.write,
    maxItems: options.maxItems,
    patience: options.patience,
    regroup(error, item, index, size) {
      if (isContention(error)) return options.appOf(item);
      return isOutage(error) ? undefined : String(index < size / 2);
    },
  });
}
