import { ConnectionError, SwitchboardError } from "@switchboard/client";
import { sharedAbort } from "@switchboard/shared/util/async";
import { errorCode } from "../system/error-code.ts";
import { CommandError } from "./command-error.ts";
import { describeRefusal } from "./describe.ts";
import { createTerminal, type OutputOptions, type Terminal } from "./terminal.ts";

export interface Session {
  terminal: Terminal;
  /** Aborts on Ctrl-C, and when nobody reads the output any more. */
  signal: AbortSignal;
  args: string[];
}

/** A developer's command. It may give an exit code. */
export type Action<Options> = (options: Options, session: Session) => Promise<number | undefined>;

/** As a shell reports a program that these ended. */
const SIGNALS = { SIGINT: 130, SIGTERM: 143 };

/** Runs a command, and gives all of them the same errors and the same quiet end. */
export async function run<Options>(action: Action<Options>, options: Options & OutputOptions, args: string[]) {
  const terminal = createTerminal(options);
  const stop = sharedAbort();
  const end = (code: number) => {
    // A command that has just printed its result keeps its own code.
    process.exitCode ??= code;
    stop.abort();
  };
  for (const [name, code] of Object.entries(SIGNALS)) process.once(name, () => end(code));
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error) => {
    if (stop.signal.aborted || errorCode(error) === "EPIPE") return end(0);
    process.exitCode = 1;
    explain(terminal, new CommandError(`The output cannot be written (${errorCode(error)}).`, "Send it elsewhere."));
    stop.abort();
  });
  const stopped = new Promise<undefined>((done) => stop.signal.addEventListener("abort", () => done(undefined)));

  try {
    const code = await Promise.race([action(options, { terminal, signal: stop.signal, args }), stopped]);
    if (!stop.signal.aborted) process.exitCode = code ?? 0;
  } catch (error) {
    if (stop.signal.aborted) return;
    process.exitCode = 1;
    explain(terminal, error);
  }
}

function explain(terminal: Terminal, error: unknown): void {
  if (error instanceof SwitchboardError) {
    const keys = "The key comes from --key, else SWITCHBOARD_KEY, else `switchboard login`.";
    const more = error.type === "authentication" ? [keys] : [];
    terminal.complain(error.body, describeRefusal(error.body), error.hint, ...more);
  } else if (error instanceof ConnectionError) {
    // fetch wraps the system's error.
    const code = errorCode(error.cause instanceof Error ? (error.cause.cause ?? error.cause) : undefined);
    const message = code ? error.message.replace(/\.$/, ` (${code}).`) : error.message;
    const hint = "Start the service with `switchboard up`, or give its address with --url or SWITCHBOARD_URL.";
    terminal.complain({ type: "connection", message, hint }, message, hint);
  } else if (error instanceof CommandError) {
    terminal.complain({ type: "command", message: error.message, hint: error.hint }, error.message, error.hint);
  } else throw error;
}
