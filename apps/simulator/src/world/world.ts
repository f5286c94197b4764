import { join } from "node:path";
import { FileStore } from "../files/store.ts";
import { applyChange, type Change, snapshot } from "./changes.ts";
import { Journal, replayJournal } from "./journal.ts";
import type { Bot, Person, State } from "./model.ts";
import { botTopic, chatTopic, Waiters } from "./waiters.ts";

/** The simulated bots, lines, numbers, people and chats. Anyone may read them; only `commit` changes them. */
export class World implements State {
  readonly bots = new Map<number, Bot>();
  readonly people = new Map<number, Person>();
  readonly files: State["files"] = new Map();
  readonly taps: State["taps"] = new Map();
  readonly tables: State["tables"] = new Map();
  readonly store = new FileStore();
  readonly waiters = new Waiters();
  readonly now: () => number;
  #journal: Journal<Change[]> | undefined;

  constructor(now: () => number) {
    this.now = now;
  }

  /** Loads what the folder holds and records every later change there. */
  keepIn(dataDir: string): void {
    const path = join(dataDir, "simulator.jsonl");
    replayJournal<Change[]>(path, (changes) => {
      for (const change of changes) applyChange(this, change);
    });
    this.#journal = new Journal(path, snapshot(this));
    this.store.keepIn(join(dataDir, "files"), (id) => this.files.has(id));
  }

  /** The changes share one journal line, so a crash keeps all of them or none. */
  commit(...changes: Change[]): void {
    if (changes.length === 0) return;
    this.#journal?.append(changes);
    for (const change of changes) applyChange(this, change);
    for (const change of changes) {
      if (change.type === "row") this.waiters.wake(change.table);
      if (!("botId" in change)) continue;
      this.waiters.wake("userId" in change ? chatTopic(change.botId, change.userId) : botTopic(change.botId));
    }
  }

  unixTime(): number {
    return Math.floor(this.now() / 1000);
  }

  close(): void {
    this.#journal?.close();
    this.#journal = undefined;
    this.store.close();
  }
}
