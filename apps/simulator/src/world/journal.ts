import * as fs from "node:fs";
import { dirname } from "node:path";

const NEWLINE = 0x0a;

/** Calls `apply` with each entry. A last line with no newline was cut short by a crash, never acknowledged, and is skipped. */
export function replayJournal<Entry>(path: string, apply: (entry: Entry) => void): void {
  if (!fs.existsSync(path)) return;
  const bytes = fs.readFileSync(path);
  let start = 0;
  for (let line = 1, end = bytes.indexOf(NEWLINE); end !== -1; line++, end = bytes.indexOf(NEWLINE, start)) {
    try {
      apply(JSON.parse(bytes.toString("utf8", start, end)));
    } catch (cause) {
      throw new Error(`Line ${line} of ${path} is damaged; delete the file to start the simulator afresh.`, { cause });
    }
    start = end + 1;
  }
}

/** An append-only file with one JSON entry per line. */
export class Journal<Entry> {
  readonly #file: number;
  #size = 0;

  /** Replaces the file with `entries`, by a rename, so that a crash leaves either the old file or the new one. */
  constructor(path: string, entries: Iterable<Entry>) {
    fs.mkdirSync(dirname(path), { recursive: true });
    const draft = `${path}.new`;
    fs.rmSync(draft, { force: true });
    // Private, because it holds bot tokens.
    this.#file = fs.openSync(draft, "a", 0o600);
    for (const entry of entries) this.append(entry);
    fs.fsyncSync(this.#file);
    fs.renameSync(draft, path);
  }

  /** Synchronous, so that no answer can overtake its entry: once this returns, killing the process loses nothing. */
  append(entry: Entry): void {
    const line = Buffer.from(`${JSON.stringify(entry)}\n`);
    try {
      fs.appendFileSync(this.#file, line);
    } catch (error) {
      // A full disk can leave half a line, which would corrupt the next entry too.
      fs.ftruncateSync(this.#file, this.#size);
      throw error;
    }
    this.#size += line.length;
  }

  close(): void {
    fs.fsyncSync(this.#file);
    fs.closeSync(this.#file);
  }
}
