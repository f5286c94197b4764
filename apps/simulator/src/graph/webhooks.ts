import { randomUUID } from "node:crypto";
import { sharedAbort } from "@switchboard/shared/util/async";
import { Table } from "../phones/table.ts";
import type { World } from "../world/world.ts";
import { type BusinessNumber, DAY_MS } from "./model.ts";
import { handshakeFailure, postSigned } from "./webhook-wire.ts";

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2_000;
const RETRIED_FOR_MS = 7 * DAY_MS;

interface Delivery {
  id: string;
  accountId: string;
  /** In base64, because a script may give any bytes. */
  body: string;
  createdMs: number;
}

/** Delivers each Meta app's webhooks one at a time, oldest first, until each has been answered 200. */
export class Webhooks {
  readonly #world: World;
  readonly #callbacks: Table<{ appSecret: string; url: string }>;
  readonly #subscriptions: Table<true>;
  readonly #rounds = new Map<string, Promise<void>>();
  /** By delivery, or by app while its callback cannot be reached. In real time. */
  readonly #retries = new Map<string, { waitMs: number; dueMs: number }>();
  readonly #firstAnswers = new Map<string, number | undefined>();
  readonly #stop = sharedAbort();
  // Also takes up what a restart left undelivered.
  readonly #timer = setInterval(() => this.#retry(), FIRST_RETRY_MS).unref();

  constructor(world: World) {
    this.#world = world;
    this.#callbacks = new Table(world, "graph/callbacks");
    this.#subscriptions = new Table(world, "graph/subscriptions");
  }

  /** Says why the handshake failed, if it did; the earlier callback then stays. */
  async setCallback({ app_secret: appSecret }: BusinessNumber, url: string, verifyToken: string) {
    const failure = await handshakeFailure(url, verifyToken, this.#stop.signal);
    if (failure) return failure;
    this.#callbacks.set(appSecret, { appSecret, url });
    this.#retries.delete(appSecret);
    void this.#flush(appSecret);
    return undefined;
  }

  isSubscribed(number: BusinessNumber): boolean {
    return this.#subscriptions.get(`${number.business_account_id}/${number.app_secret}`) === true;
  }

  setSubscribed(number: BusinessNumber, isSubscribed: boolean): void {
    const key = `${number.business_account_id}/${number.app_secret}`;
    if (isSubscribed) this.#subscriptions.set(key, true);
    else this.#subscriptions.delete(key);
    void this.#flush(number.app_secret);
  }

  /** Queues at once. Resolves to the callback's first answer, or to undefined if there is none yet. */
  send(number: BusinessNumber, body: Buffer): Promise<number | undefined> {
    const id = randomUUID();
    const accountId = number.business_account_id;
    this.#queue(number.app_secret).set(id, {
      id,
      accountId,
      body: body.toString("base64"),
      createdMs: this.#world.now(),
    });
    this.#firstAnswers.set(id, undefined);
    return this.#flush(number.app_secret).then(() => {
      const status = this.#firstAnswers.get(id);
      this.#firstAnswers.delete(id);
      return status;
    });
  }

  /** What a script needs to tell why nothing arrives. */
  state(number: BusinessNumber) {
    return {
      url: this.#callbacks.get(number.app_secret)?.url ?? null,
      subscribed: this.isSubscribed(number),
      pending: this.#queue(number.app_secret).size,
    };
  }

  close(): void {
    clearInterval(this.#timer);
    this.#stop.abort();
  }

  #queue(appSecret: string): Table<Delivery> {
    return new Table(this.#world, `graph/deliveries/${appSecret}`);
  }

  #retry(): void {
    for (const { appSecret } of this.#callbacks.all()) {
      if (this.#queue(appSecret).size > 0 && !this.#rounds.has(appSecret)) void this.#flush(appSecret);
    }
  }

  #flush(appSecret: string): Promise<void> {
    const round: Promise<void> = (this.#rounds.get(appSecret) ?? Promise.resolve())
      .then(() => this.#deliverDue(appSecret))
      // Only the journal can throw, on a full disk. The delivery then stays queued and is repeated.
      .catch(() => {})
      .then(() => {
        if (this.#rounds.get(appSecret) === round) this.#rounds.delete(appSecret);
      });
    this.#rounds.set(appSecret, round);
    return round;
  }

  async #deliverDue(appSecret: string): Promise<void> {
    const { signal } = this.#stop;
    const queue = this.#queue(appSecret);
    for (const { id, accountId, body, createdMs } of queue.all()) {
      const url = this.#callbacks.get(appSecret)?.url;
      if (!url || signal.aborted || !this.#isDue(appSecret)) return;
      if (!this.#subscriptions.get(`${accountId}/${appSecret}`) || !this.#isDue(id)) continue;
      if (this.#world.now() - createdMs < RETRIED_FOR_MS) {
        const status = await postSigned(url, appSecret, Buffer.from(body, "base64"), signal);
        if (signal.aborted) return;
        if (this.#firstAnswers.has(id)) this.#firstAnswers.set(id, this.#firstAnswers.get(id) ?? status);
        if (status !== undefined) this.#retries.delete(appSecret);
        if (status !== 200) {
          // One refused body does not hold up the rest.
          this.#backOff(status === undefined ? appSecret : id);
          continue;
        }
      }
      queue.delete(id);
      this.#retries.delete(id);
    }
  }

  #isDue(key: string): boolean {
    return (this.#retries.get(key)?.dueMs ?? 0) <= performance.now();
  }

  #backOff(key: string): void {
    const last = this.#retries.get(key);
    const waitMs = last ? Math.min(last.waitMs * 2, LONGEST_RETRY_MS) : FIRST_RETRY_MS;
    this.#retries.set(key, { waitMs, dueMs: performance.now() + waitMs });
  }
}
