import { Database } from "./database.ts";
import { Watcher } from "./watcher.ts";

/** The Mac behind one line: its database, and what the relay on it holds in memory. */
export class Mac extends Database {
  readonly watcher: Watcher = new Watcher(this);
  /** The tempGuids of the sends in flight. */
  readonly sending = new Set<string>();
}
