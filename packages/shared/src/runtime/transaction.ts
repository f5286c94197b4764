import type { PendingQuery, Row } from "postgres";
import { beginning, codeOf, isContention, isWrongAssumption, type Queryable } from "../postgres/database.ts";
import { type Call, selectCalls } from "../postgres/functions.ts";
import { endStalledSessions } from "../postgres/inspect.ts";
import type { Runtime } from "./runtime.ts";

type Statement = PromiseLike<unknown> & { execute(): unknown };

/**
 * Locks are taken in one order, each kind sorted by id: device sign-in, account, app, sender, feed, invite, allowance, membership,
 * conversation, turn state, send or inbound lane, receipt, message, webhook lane, delivery, log head.
 */
export interface Transaction {
  /** Its first use sends `begin`. A statement comes after all that `write` was given before. */
  sql: Queryable;
  runtime: Runtime;
  /** One instant for everything that the transaction writes. */
  now: number;
  /** Whether the work may take answers for granted, if it has Postgres check them with `assume`. See `transactAssuming`. */
  assumes: boolean;
  /**
   * Calls a function that only reads. Calls that are made together share a statement. With `assumes` it opens no
   * transaction, and so may not see what `write` was given.
   */
  read<T>(...call: Call): Promise<T>;
  /**
   * Keeps a call of a function for the next statement or the commit. Work that only does this is one statement, with no
   * `begin` or `commit`. It gives a way to ask for the result, which before the commit costs a round trip.
   */
  write<T = void>(...call: Call): () => Promise<T>;
  /**
   * Starts statements without waiting for their answers, so that they share a round trip with whatever follows, which may
   * be the commit. If one fails, so does the transaction. An absent one is skipped.
   */
  send(...statements: (Statement | undefined)[]): void;
  /** For telling Redis. A failure is ignored: sweeps and head checks find whatever was not announced. */
  afterCommit(announce: () => Promise<unknown>): void;
  /** A transaction that failed may have committed all the same, if only the answer was lost. */
  afterFailure(undo: (error: unknown) => void): void;
}

/** Calls that share a statement, and its one row once it is sent. */
interface Calls {
  list: Call[];
  row?: Promise<unknown[]>;
}

export async function transact<T>(
  runtime: Runtime,
  work: (tx: Transaction) => Promise<T>,
  assumes = false,
): Promise<T> {
  const connection = await runtime.sql.reserve();
  const announcements: (() => Promise<unknown>)[] = [];
  const undoings: ((error: unknown) => void)[] = [];
  const sent: Promise<unknown>[] = [];
  let writes: Calls = { list: [] };
  let reads: Calls | undefined;
  let hasBegun = false;
  let hasEnded = false;

  function start(statements: Statement[]) {
    const answered = connection.batch(statements as PendingQuery<Row[]>[]);
    answered.catch(() => {});
    sent.push(answered);
    return answered;
  }

  const rowOf = async (calls: Call[]) => (await start([selectCalls(connection, calls)]))[0]?.[0] as unknown[];

  function sendWrites() {
    if (writes.list.length === 0) return;
    writes.row = rowOf(writes.list);
    writes.row.catch(() => {});
    writes = { list: [] };
  }

  function checkOpen() {
    // A statement that came late would run outside the transaction, and commit by itself.
    if (hasEnded) throw new Error("A statement came after its transaction had ended");
  }

  function catchUp() {
    checkOpen();
    if (!hasBegun) start(beginning(connection, runtime.sql));
    hasBegun = true;
    sendWrites();
  }

  const tx: Transaction = {
    sql: new Proxy(connection, {
      apply(target, _, values) {
        catchUp();
        return Reflect.apply(target, undefined, values);
      },
      get(target, name) {
        if (name === "unsafe") catchUp();
        return Reflect.get(target, name);
      },
    }),
    runtime,
    now: runtime.clock.now(),
    assumes,
    async read<Result>(...call: Call) {
      reads ??= { list: [] };
      const together = reads;
      const index = together.list.push(call) - 1;
      // Outside a transaction one statement must not follow another unanswered, or a pooler loses it.
      together.row ??= Promise.allSettled(hasBegun ? [] : sent).then(() => {
        reads = undefined;
        if (hasBegun || hasEnded || !assumes) catchUp();
        return rowOf(together.list);
      });
      return (await together.row)[index] as Result;
    },
    write<Result>(...call: Call) {
      checkOpen();
      const together = writes;
      const index = together.list.push(call) - 1;
      return async () => {
        if (!together.row) catchUp();
        return (await together.row)?.[index] as Result;
      };
    },
    send(...statements) {
      const present = statements.filter((statement) => statement !== undefined);
      if (present.length === 0) return;
      catchUp();
      start(present);
    },
    afterCommit: (announce) => announcements.push(announce),
    afterFailure: (undo) => undoings.push(undo),
  };

  let result: T;
  try {
    result = await work(tx);
    hasEnded = true;
    sendWrites();
    const committing = hasBegun ? start([connection`commit`]) : undefined;
    await Promise.all(sent);
    if (committing && (await committing)[0]?.command !== "COMMIT")
      throw new Error("A statement failed, and its error was ignored");
  } catch (error) {
    hasEnded = true;
    // If this fails too, the pool closes the connection.
    await (hasBegun ? connection`rollback` : Promise.all(sent)).catch(() => {});
    // After a failure Postgres refuses every later statement, and that refusal hides the cause.
    const isHidden = codeOf(error) === "25P02";
    const cause = isHidden
      ? await Promise.all(sent).then(
          () => error,
          (first: unknown) => first,
        )
      : error;
    for (const undo of undoings) undo(cause);
    if (isContention(cause) && !isWrongAssumption(cause))
      await endStalledSessions(connection, runtime.timing.stallMs).catch(() => {});
    throw cause;
  } finally {
    connection.release();
  }
  for (const announce of announcements) announce().catch(() => {});
  return result;
}

/**
 * For hot work, whose rows hardly ever change under it. It reads without locks, and its one write locks those rows and checks
 * that they are as they were. If not, nothing is written, and the work is done again in an ordinary transaction.
 */
export function transactAssuming<T>(runtime: Runtime, work: (tx: Transaction) => Promise<T>): Promise<T> {
  return transact(runtime, work, true).catch((error) =>
    isWrongAssumption(error) ? transact(runtime, work) : Promise.reject(error),
  );
}
