import type { TurnObject } from "../generated/types.ts";
import { leaseMsOf, renewLease, watchTurn } from "./lease.ts";
import { type Agent, reportUnlessOver, runTurn } from "./run.ts";
import { TurnEnded } from "./turn.ts";

const TIMEOUT_MS = 120_000;

/** The turns that one process holds: it keeps their leases, runs some at a time, and gives back what it cannot finish. */
export class TurnPool {
  readonly #agent: Agent;
  readonly #concurrency: number;
  readonly #held = new Map<Promise<void>, { ending: AbortController; giveUp(): void }>();
  readonly #waiting: (() => void)[] = [];
  #running = 0;
  #isDraining = false;

  constructor(agent: Agent) {
    const { concurrency = 100, timeoutMs = TIMEOUT_MS } = agent.options;
    if (!(concurrency >= 1)) throw new RangeError("`concurrency` must be at least 1.");
    if (!(timeoutMs > 0)) throw new RangeError("`timeoutMs` must be above 0.");
    this.#agent = agent;
    this.#concurrency = Math.floor(concurrency);
  }

  get isDraining(): boolean {
    return this.#isDraining;
  }

  /** Waits until another turn could start, and gives how many could. */
  async room(): Promise<number> {
    while (this.#held.size >= this.#concurrency) await Promise.race(this.#held.keys());
    return this.#concurrency - this.#held.size;
  }

  /** Resolves when the turn has ended or been given back. It never rejects. */
  take(turn: TurnObject): Promise<void> {
    const ending = new AbortController();
    let giveUp = () => {};
    const givenUp = new Promise<false>((resolve) => (giveUp = () => resolve(false)));
    const work = this.#hold(turn, ending, givenUp).finally(() => this.#held.delete(work));
    this.#held.set(work, { ending, giveUp });
    return work;
  }

  /** Starts no more turns, and resolves when those in hand are over. After `graceMs` they are given back instead. */
  async drain(graceMs?: number): Promise<void> {
    this.#isDraining = true;
    for (const wake of this.#waiting.splice(0)) wake();
    const timer = graceMs === undefined ? undefined : setTimeout(() => this.#giveUpAll(), graceMs);
    while (this.#held.size > 0) await Promise.all(this.#held.keys());
    clearTimeout(timer);
  }

  #giveUpAll(): void {
    for (const { ending, giveUp } of this.#held.values()) {
      ending.abort(new TurnEnded("released"));
      giveUp();
    }
  }

  async #hold(turn: TurnObject, ending: AbortController, givenUp: Promise<false>): Promise<void> {
    const { sb, options } = this.#agent;
    const lease = new AbortController();
    void renewLease(sb, turn, lease.signal);
    void watchTurn(sb, turn, ending);
    const hasEnded = await Promise.race([this.#run(turn, ending), givenUp]).catch(reportUnlessOver(options));
    ending.abort();
    lease.abort();
    if (!hasEnded) await sb.turns.release(turn.id).catch(reportUnlessOver(options));
  }

  async #run(turn: TurnObject, ending: AbortController): Promise<boolean> {
    while (this.#running >= this.#concurrency && !this.#isDraining) {
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
    this.#running++;
    try {
      if (this.#isDraining || ending.signal.aborted) return false;
      const { timeoutMs = Math.max(TIMEOUT_MS, leaseMsOf(turn)) } = this.#agent.options;
      return await runTurn(this.#agent, turn, ending, timeoutMs);
    } finally {
      this.#running--;
      this.#waiting.shift()?.();
    }
  }
}
