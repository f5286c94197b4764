import { type Logger, pino } from "pino";

export type { Logger };

// Driver errors carry their query's parameters and connection password, so only these fields are logged.
function describeError(error: unknown) {
  if (!(error instanceof Error)) return { message: String(error) };
  return { type: error.name, message: error.message, code: (error as NodeJS.ErrnoException).code, stack: error.stack };
}

export function createLogger(name: string, level: string): Logger {
  // Not pino's own stream, which hangs the process when the disk is full.
  return pino(
    {
      name,
      level,
      serializers: { err: describeError },
      formatters: { level: (label) => ({ level: label }) },
      timestamp: pino.stdTimeFunctions.isoTime,
    },
    process.stdout,
  );
}

/** Reports a fault that may repeat many times a second, such as an outage, once in ten seconds. */
export function warnSparingly(log: Logger, message: string): (error: unknown) => undefined {
  let quietUntil = 0;
  return (error) => {
    if (performance.now() < quietUntil) return;
    quietUntil = performance.now() + 10_000;
    log.warn({ err: error }, message);
  };
}
