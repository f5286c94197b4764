import type { TurnOptions } from "./turn.ts";

/** The parts of Node's `process` that are used. Other runtimes may have none. */
interface Process {
  prependListener?(signal: string, listener: (signal: string) => void): unknown;
  off(signal: string, listener: (signal: string) => void): unknown;
  listenerCount(signal: string): number;
  exit(): never;
}

const SIGNALS = ["SIGTERM", "SIGINT"];
/** Time for the code that follows `await turns.done`. */
const EXIT_AFTER_MS = 500;

const { process } = globalThis as { process?: Process };
const drains = new Set<(signal: string) => Promise<void>>();

function stopListening(): void {
  for (const signal of SIGNALS) process?.off(signal, onSignal);
}

/** Listening to a signal keeps it from ending the process, so this ends it, unless the program listens too. */
async function onSignal(signal: string): Promise<void> {
  const isOursAlone = process?.listenerCount(signal) === 1;
  // A second signal ends the process at once. tsx, whose own listener is hidden, would end it now if it found none left.
  if (isOursAlone) setTimeout(stopListening);
  else stopListening();
  await Promise.all([...drains].map((drain) => drain(signal)));
  if (!isOursAlone) return;
  const timer = setTimeout(() => process?.exit(), EXIT_AFTER_MS) as unknown as { unref?(): void };
  timer.unref?.();
}

/** Drains on SIGTERM, and on Ctrl-C gives the turns back at once, until the returned function is called. */
export function drainOnSignals({ drainMs = 5000 }: TurnOptions, drain: (graceMs: number) => Promise<void>): () => void {
  if (drainMs === null || !process?.prependListener) return () => {};
  const drainFor = (signal: string) => drain(signal === "SIGINT" ? 0 : drainMs);
  if (drains.size === 0) for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  drains.add(drainFor);
  return () => void (drains.delete(drainFor) && drains.size === 0 && stopListening());
}
