import type { PendingQuery, Row } from "postgres";
import type { Queryable } from "./database.ts";

// Waking Postgres, and being woken by its answer, costs more than most statements do. So the statements that are
// awaited together go out as one batch, and come back as one answer.

type Statement = PendingQuery<Row[]>;

interface Queued {
  statement: Statement;
  resolve(rows: unknown): void;
  reject(error: unknown): void;
}

/** Like the driver's own queries, it runs once it is awaited, and until then can be a fragment of another. */
class Deferred {
  readonly statement: Statement;
  readonly #run: (statement: Statement) => Promise<unknown>;
  #rows: Promise<unknown> | undefined;

  constructor(statement: Statement, run: (statement: Statement) => Promise<unknown>) {
    this.statement = statement;
    this.#run = run;
  }

  // biome-ignore lint/suspicious/noThenProperty: it is there to be awaited
  then(fulfilled?: (rows: unknown) => unknown, rejected?: (error: unknown) => unknown) {
    this.#rows ??= this.#run(this.statement);
    return this.#rows.then(fulfilled, rejected);
  }

  catch(rejected: (error: unknown) => unknown) {
    return this.then(undefined, rejected);
  }
}

export class Pipeline {
  /** Statements run in the order they were awaited, and none after a failure. They cannot be cursors or streams. */
  readonly sql: Queryable;
  readonly #target: Queryable;
  readonly #opening: Statement | undefined;
  #queue: Queued[] = [];
  #closing: Queued | undefined;
  #busy = false;
  #started = false;
  #refusal: { error: unknown } | undefined;

  /** `opening` goes before the first statement, if there ever is one. */
  constructor(target: Queryable, opening?: Statement) {
    this.#target = target;
    this.#opening = opening;
    const defer = (statement: Statement) => new Deferred(statement, this.#run);
    function tag(strings: TemplateStringsArray | string, ...values: unknown[]) {
      if (typeof strings === "string") return target(strings);
      return defer(target(strings, ...(values.map((it) => (it instanceof Deferred ? it.statement : it)) as never[])));
    }
    this.sql = Object.assign(tag, {
      batch: (statements: Deferred[]) => Promise.all(statements),
      unsafe: (text: string, values: never[] = []) => defer(target.unsafe(text, values, { simple: false } as never)),
      typed: target.typed,
      json: target.json,
    }) as unknown as Queryable;
  }

  get started(): boolean {
    return this.#started;
  }

  /** Runs `closing` behind all that is awaited by then, and refuses whatever comes later. */
  close(closing: Statement): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#closing = { statement: closing, resolve, reject };
      this.#schedule();
    });
  }

  /** Refuses all that has not gone out yet. */
  abandon(error: unknown): void {
    this.#refusal ??= { error };
  }

  readonly #run = (statement: Statement) =>
    new Promise((resolve, reject) => {
      this.#queue.push({ statement, resolve, reject });
      this.#schedule();
    });

  #schedule(): void {
    if (this.#busy || (this.#queue.length === 0 && !this.#closing)) return;
    this.#busy = true;
    // After every promise that can go on has done so.
    queueMicrotask(() => process.nextTick(() => void this.#flush()));
  }

  async #flush(): Promise<void> {
    const [batch, closing] = [this.#queue, this.#closing];
    this.#queue = [];
    this.#closing = undefined;
    if (closing) batch.push(closing);
    const opening = this.#opening && !this.#started ? [this.#opening] : [];
    try {
      if (this.#refusal) throw this.#refusal.error;
      this.#started = true;
      const results = await this.#target.batch([...opening, ...batch.map(({ statement }) => statement)]);
      if (closing) this.abandon(new Error("A statement came after its transaction had ended"));
      for (const [index, { resolve }] of batch.entries()) resolve(results[opening.length + index]);
    } catch (error) {
      this.abandon(error);
      for (const { reject } of batch) reject(error);
    }
    this.#busy = false;
    this.#schedule();
  }
}
