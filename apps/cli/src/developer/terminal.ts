import { once } from "node:events";
import { tame } from "../system/tame.ts";

export interface OutputOptions {
  json?: boolean;
}

/** Everything that a developer's command prints passes through here, and so through `tame`. */
export function createTerminal({ json }: OutputOptions) {
  const write = (stream: NodeJS.WriteStream, lines: string[]) =>
    void stream.write(lines.map((line) => `${tame(line)}\n`).join(""));
  return {
    /** A result, on standard output: `value` as one line of JSON, or `lines` for a person. */
    print: (value: unknown, ...lines: string[]) => write(process.stdout, json ? [JSON.stringify(value)] : lines),
    /** Waits for a slow reader, such as a pager, so that output does not pile up in memory. */
    async drained() {
      if (process.stdout.writableNeedDrain) await once(process.stdout, "drain");
    },
    /** A remark on standard error, which stays out of a pipe. `--json` leaves it out. */
    note: (...lines: string[]) => write(process.stderr, json ? [] : lines),
    /** Why the command ends, on standard error. */
    complain: (error: object, ...lines: string[]) => write(process.stderr, json ? [JSON.stringify({ error })] : lines),
  };
}
export type Terminal = ReturnType<typeof createTerminal>;
