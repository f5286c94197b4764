import { beginning, isContention, isOutage, isWrongAssumption, type Queryable } from "../postgres/database.ts";
import { endStalledSessions } from "../postgres/inspect.ts";
import { type Batcher, type BatcherOptions, createBatcher } from "../util/batcher.ts";
import type { Runtime } from "./runtime.ts";

type Statement = (PromiseLike<unknown> & { execute(): unknown }) | undefined;
type Results<Statements> = { [Index in keyof Statements]: Awaited<Statements[Index]> };

/**
 * Locks are taken in one order, each kind sorted by id: device sign-in, account, app, sender, feed, invite, allowance, membership,
 * conversation, turn state, send or inbound lane, receipt, message, webhook lane, delivery, log head.
 */
export interface Transaction {
  sql: Queryable;
  runtime: Runtime;
  /** One instant for everything that the transaction writes. */
  now: number;
  /** Whether the work may take answers for granted, if it has Postgres check them with `assume`. See `transactAssuming`. */
  assumes: boolean;
  /**
   * Starts statements without waiting for their answers, so that they share a round trip with whatever follows, which may
   * be the commit. If one fails, so does the transaction. An absent one is skipped, and gives no result.
   */
  send<const Statements extends Statement[]>(...statements: Statements): Promise<Results<Statements>>;
  /** For telling Redis. A failure is ignored: sweeps and head checks find whatever was not announced. */
  afterCommit(announce: () => Promise<unknown>): void;
  /** A transaction that failed may have committed all the same, if only the answer was lost. */
  afterFailure(undo: () => void): void;
}

/** `begin` travels with the first statements, and `commit` with the last that were sent. */
export async function transact<T>(
  runtime: Runtime,
  work: (tx: Transaction) => Promise<T>,
  assumes = false,
): Promise<T> {
  const connection = await runtime.sql.reserve();
  const announcements: (() => Promise<unknown>)[] = [];
  const undoings: (() => void)[] = [];
  const sent: Promise<unknown>[] = [];
  let hasEnded = false;
  // A statement that came late would run outside the transaction, and commit by itself.
  const sql = new Proxy(connection, {
    apply(target, _, values) {
      if (hasEnded) throw new Error("A statement came after its transaction had ended");
      return Reflect.apply(target, undefined, values);
    },
  });

  function send<Statements extends Statement[]>(...statements: Statements) {
    const present = statements.filter((statement) => statement !== undefined);
    const answered = present.length > 0 ? connection.batch(present as never[]) : Promise.resolve([]);
    answered.catch(() => {});
    sent.push(answered);
    return answered as Promise<Results<Statements>>;
  }

  let result: T;
  try {
    send(...beginning(connection, runtime.sql));
    const afterCommit = (announce: () => Promise<unknown>) => announcements.push(announce);
    const afterFailure = (undo: () => void) => undoings.push(undo);
    result = await work({ sql, runtime, now: runtime.clock.now(), assumes, send, afterCommit, afterFailure });
    hasEnded = true;
    const committing = send(connection`commit`);
    await Promise.all(sent);
    if ((await committing)[0].command !== "COMMIT") throw new Error("A statement failed, and its error was ignored");
  } catch (error) {
    hasEnded = true;
    // If this fails too, the pool closes the connection.
    await connection`rollback`.catch(() => {});
    for (const undo of undoings) undo();
    // After a failure Postgres refuses every later statement, and that refusal hides the cause.
    const isHidden = (error as { code?: string })?.code === "25P02";
    const cause = isHidden
      ? await Promise.all(sent).then(
          () => error,
          (first: unknown) => first,
        )
      : error;
    if (isContention(cause)) await endStalledSessions(connection, runtime.timing.stallMs).catch(() => {});
    throw cause;
  } finally {
    connection.release();
  }
  for (const announce of announcements) announce().catch(() => {});
  return result;
}

/**
 * For work whose statements nearly always give the same answers. It is sent whole, with its commit, in one round trip.
 * If an assumption was wrong, it is rolled back and made again, this time reading each answer.
 */
export function transactAssuming<T>(runtime: Runtime, work: (tx: Transaction) => Promise<T>): Promise<T> {
  return transact(runtime, work, true).catch((error) =>
    isWrongAssumption(error) ? transact(runtime, work) : Promise.reject(error),
  );
}

interface WriterOptions<Item, Result> extends Pick<BatcherOptions<Item, Result>, "maxItems"> {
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
    regroup(error, item, index, size) {
      if (isContention(error)) return options.appOf(item);
      return isOutage(error) ? undefined : String(index < size / 2);
    },
  });
}
