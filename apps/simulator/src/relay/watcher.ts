import { setTimeout } from "node:timers/promises";
import { sharedAbort } from "@switchboard/shared/util/async";
import { callOut } from "../http/call-out.ts";
import type { Database } from "./database.ts";
import type { Row } from "./model.ts";
import { notifiedShape } from "./shapes.ts";

const REMEMBERS_MS = 3_600_000;
const WATCHED_MS = 7 * 24 * 3_600_000;
const WATCHED_ROWS = 100;

/** The part of the relay that notices rows and posts webhooks: unsigned, concurrent and never retried. */
export class Watcher {
  readonly #mac: Database;
  readonly #seenAtMs = new Map<string, number>();
  readonly #stopped = sharedAbort();

  constructor(mac: Database) {
    this.#mac = mac;
  }

  /** Tells of a new or changed row. One that the relay does not remember is announced as new. */
  async notice(guid: string): Promise<void> {
    const mac = this.#mac;
    const row = mac.rows.get(guid);
    if (!row || mac.line.down || !this.#isWatched(row)) return;
    const now = mac.world.now();
    const isKnown = now - (this.#seenAtMs.get(guid) ?? Number.NEGATIVE_INFINITY) < REMEMBERS_MS;
    if (!isKnown) this.#seenAtMs.set(guid, now);
    const { chats, ...data } = notifiedShape(mac, row);
    await (isKnown ? this.post("updated-message", data) : this.post("new-message", { ...data, chats }));
  }

  /** Waits in real time. */
  noticeAfter(guid: string, ms: number): void {
    // Timers may fire a millisecond early, and the row must be ready by then.
    setTimeout(ms + 2, undefined, { signal: this.#stopped.signal }).then(
      () => this.notice(guid),
      () => {},
    );
  }

  async post(type: string, data: object): Promise<void> {
    const { line, webhooks } = this.#mac;
    if (line.down || !line.webhooks) return;
    const listeners = webhooks.all().filter(({ events }) => events.includes("*") || events.includes(type));
    const headers = { "content-type": "application/json" };
    const request = { method: "POST", headers, body: JSON.stringify({ type, data }) };
    await Promise.all(listeners.map(({ url }) => callOut(url, request, this.#stopped.signal)));
  }

  /** As a restart of the relay does. */
  forget(): void {
    this.#seenAtMs.clear();
  }

  stop(): void {
    this.#stopped.abort();
  }

  #isWatched({ dateCreated, rowid }: Row): boolean {
    const isNewer = (other: Row) => (other.dateCreated - dateCreated || other.rowid - rowid) > 0;
    const { world, rows } = this.#mac;
    return world.now() - dateCreated <= WATCHED_MS && rows.all().filter(isNewer).length < WATCHED_ROWS;
  }
}
