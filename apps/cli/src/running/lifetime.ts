import { setTimeout as delay } from "node:timers/promises";

type Step = () => Promise<unknown>;

/** What a long-running command uses to say how it ends. */
export interface Lifetime {
  /** Steps run last to first, within the grace period. */
  onStop(step: Step): void;
  /** Steps run last to first after those, even when the grace period has run out. */
  afterStop(step: Step): void;
  /** Stops the command, which then fails with this error. */
  fail(error: Error): void;
  isStopping(): boolean;
}

/** npm passes on the Ctrl-C that the terminal has also sent here, so one press arrives twice. */
const SAME_PRESS_MS = 300;
const INTERRUPTED = 130;

/** Runs `start`, waits for a signal or a failure, and undoes whatever had been started by then. */
export async function runUntilStopped(graceMs: number, start: (lifetime: Lifetime) => Promise<void>): Promise<void> {
  // A log that cannot be written must not stop messages.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const graceful: Step[] = [];
  const final: Step[] = [];
  let stopping = false;
  try {
    await new Promise<void>((stop, fail) => {
      onStopSignal(stop);
      start({
        onStop: (step) => graceful.push(step),
        afterStop: (step) => final.push(step),
        fail,
        isStopping: () => stopping,
      }).catch(fail);
    });
  } finally {
    stopping = true;
    const overdue = await Promise.race([unwind(graceful), delay(graceMs, true)]);
    if (overdue) console.error("Stopped with work still in flight: raise SHUTDOWN_GRACE_SECONDS to wait longer.");
    await unwind(final);
  }
}

function onStopSignal(stop: () => void): void {
  let firstAt: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      firstAt ??= performance.now();
      if (signal === "SIGINT" && performance.now() - firstAt > SAME_PRESS_MS) process.exit(INTERRUPTED);
      stop();
    });
  }
}

async function unwind(steps: Step[]): Promise<void> {
  for (let step = steps.pop(); step; step = steps.pop()) {
    try {
      await step();
    } catch (error) {
      console.error(error instanceof Error ? error.stack : error);
      process.exitCode = 1;
    }
  }
}
