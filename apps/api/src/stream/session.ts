import { once } from "node:events";
import type { Socket } from "node:net";
import { outgoingJson, type StoredEvent } from "@switchboard/core/log/events";
import { hearsMessages } from "@switchboard/core/trace/listeners";
import { errors } from "@switchboard/shared/contract/errors";
import { newId } from "@switchboard/shared/contract/ids";
import { type ErrorObject, type ServiceError, statusOf } from "@switchboard/shared/contract/service-error";
import { within } from "@switchboard/shared/util/async";
import type { WebSocket } from "ws";
import { describeFault } from "../http/faults.ts";
import type { Follower } from "../services/log-hub.ts";
import type { Services } from "../services/services.ts";
import { hangUp } from "./floods.ts";
import { FrameQueue } from "./frame-queue.ts";
import type { Opening } from "./opening.ts";

export const MAX_BEHIND_BYTES = 4 * 1024 * 1024;
export const MAX_RATE_LIMITED_IN_A_ROW = 100;
const RECONNECT = '{"type":"reconnect"}';

/** One open stream: events out, frames in, and the reasons to close it. */
export class StreamSession implements Follower {
  readonly #services: Services;
  readonly #socket: WebSocket;
  readonly #connection: Socket;
  readonly #opening: Opening;
  readonly #leaveLog: () => void;
  /** Made by the first frame, since most streams only read. */
  #frames: FrameQueue | undefined;
  #flushed: Promise<unknown> | undefined;
  #awaitingPong = false;
  #isHungUp = false;
  #rateLimitedInARow = 0;

  constructor(services: Services, socket: WebSocket, connection: Socket, opening: Opening) {
    this.#services = services;
    this.#socket = socket;
    this.#connection = connection;
    this.#opening = opening;
    this.#leaveLog = services.hub.follow(opening.caller.scope, opening.from, this);
    socket.on("message", (data, isBinary) => {
      const { length } = data as Buffer;
      if (socket.readyState !== socket.OPEN) return this.#countIdle(length);
      this.#frames ??= new FrameQueue(services, socket, opening.key, opening.caller.scope, (frame, error) =>
        this.#answer(frame, error),
      );
      if (!this.#frames.add(data as Buffer, isBinary)) this.#countIdle(length);
    });
    socket.on("ping", () => this.#countIdle(0));
    socket.on("pong", () => {
      if (!this.#awaitingPong) this.#countIdle(0);
      this.#awaitingPong = false;
    });
    socket.once("close", this.#leaveLog);
    const unwatch = services.waits.watch(opening.caller.pass, (refusal) => this.#refuse(refusal));
    socket.once("close", unwatch);
    if (hearsMessages(opening.types)) socket.once("close", services.listeners.streaming(opening.caller.scope));
  }

  take(events: StoredEvent[]): void {
    const { types } = this.#opening;
    const wanted = types ? events.filter(({ type }) => types.includes(type)) : events;
    if (wanted.length === 0 || this.#isTooFarBehind()) return;
    const now = this.#services.runtime.clock.now();
    this.#flushed = new Promise((flushed) => {
      for (const [index, event] of wanted.entries()) {
        const frame = `{"type":"event","event":${outgoingJson(event, now)}}`;
        this.#socket.send(frame, index === wanted.length - 1 ? flushed : undefined);
      }
    });
  }

  async drained(): Promise<void> {
    await this.#flushed;
  }

  fail(): void {
    this.#close(1011, "event log unavailable");
  }

  overtaken(): void {
    this.#refuse(errors.cursorExpired("after"));
  }

  /** Pings, and closes if the last ping got no answer. */
  check(): void {
    // While frames are held back, a pong waits unread behind them.
    if (this.#awaitingPong && !this.#socket.isPaused) {
      this.#close(1001, "pings unanswered");
      return;
    }
    this.#awaitingPong = true;
    this.#socket.ping();
  }

  /** Before a restart: answers the frames in hand, then sends the reader to another process. */
  async handOver(): Promise<void> {
    await this.#frames?.finished();
    const closed = this.#socket.readyState === this.#socket.CLOSED ? Promise.resolve() : once(this.#socket, "close");
    this.#reconnect("restarting");
    await within(2000, closed);
    this.#socket.terminate();
  }

  #countIdle(bytes: number): void {
    const waitMs = this.#isHungUp ? 0 : this.#opening.countIdle(bytes);
    if (waitMs === 0) return;
    this.#refuse(errors.tooManyIdleFrames(waitMs));
    this.#isHungUp = true;
    this.#socket.removeAllListeners("ping");
    hangUp(this.#socket, this.#connection);
  }

  #answer(frame: string, error: ErrorObject | undefined): void {
    this.#socket.send(frame);
    this.#rateLimitedInARow = error?.type === "rate_limited" ? this.#rateLimitedInARow + 1 : 0;
    if (this.#rateLimitedInARow >= MAX_RATE_LIMITED_IN_A_ROW) this.#close(1008, "too many rate-limited frames");
    else if (error?.type === "authentication") this.#close(4000 + statusOf(error), error.type);
    else this.#isTooFarBehind();
  }

  #refuse(fault: ServiceError): void {
    const error = describeFault(this.#services.runtime, fault, newId("req"));
    this.#socket.send(JSON.stringify({ type: "error", error }));
    this.#close(4000 + statusOf(error), error.type);
  }

  #isTooFarBehind(): boolean {
    const behind = this.#socket.bufferedAmount > MAX_BEHIND_BYTES;
    if (behind) this.#reconnect("reader too slow");
    return behind;
  }

  #reconnect(reason: string): void {
    this.#socket.send(RECONNECT);
    this.#close(1012, reason);
  }

  #close(code: number, reason: string): void {
    this.#leaveLog();
    this.#frames?.drop();
    this.#opening.release();
    this.#socket.close(code, reason);
    if (!this.#isHungUp) this.#socket.resume();
  }
}
