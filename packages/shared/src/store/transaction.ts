import type { TransactionSql } from "postgres";
import type { Runtime } from "../runtime/runtime.ts";
import { type Batcher, createBatcher } from "../util/batcher.ts";
import { isContention, isOutage } from "./database.ts";

/**
 * Locks are taken in one order, each kind sorted by id: device sign-in, account, app, sender, feed, invite, allowance, membership,
 * conversation, send or inbound lane, receipt, message, webhook lane, delivery, log head.
 */
export interface Transaction {
  sql: TransactionSql;
  runtime: Runtime;
  /** One instant for everything that the transaction writes. */
  now: number;
  /** For telling Redis. A failure is ignored: sweeps and head checks find whatever was not announced. */
  afterCommit(announce: () => Promise<unknown>): void;
}

export async function transact<T>(runtime: Runtime, work: (tx: Transaction) => Promise<T>): Promise<T> {
  const announcements: (() => Promise<unknown>)[] = [];
  const { result } = await runtime.sql.begin(async (sql) => ({
    result: await work({ sql, runtime, now: runtime.clock.now(), afterCommit: (next) => announcements.push(next) }),
  }));
  for (const announce of announcements) announce().catch(() => {});
  return result;
}

interface WriterOptions<Item, Result> {
  write(items: Item[]): Promise<Result[]>;
  appOf(item: Item): string;
  maxItems?: number;
}

/**
 * A batcher for hot writes. After a wait for a lock each app tries alone, so one frozen worker stalls one app.
 * After any other fault but an outage each item tries alone, so only the bad one fails.
 */
export function createWriter<Item, Result>(options: WriterOptions<Item, Result>): Batcher<Item, Result> {
  return createBatcher({
    run: options.write,
    maxItems: options.maxItems,
    regroup(error, item, index) {
      if (isContention(error)) return options.appOf(item);
      return isOutage(error) ? undefined : String(index);
    },
  });
}
