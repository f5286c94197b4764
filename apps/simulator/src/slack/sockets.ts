import { randomUUID } from "node:crypto";
import type { WebSocket } from "ws";
import type { Place } from "../teams/place.ts";
import type { SocketFault, Sockets } from "../teams/routes.ts";
import { payloadsOf } from "./shapes.ts";

const ACK_MS = 3000;
const PING_MS = 5000;
const REFRESH_MS = 10_000;
const RETRIES = 3;

/** Socket Mode. Each payload goes to any one socket, and again if it is not acknowledged. With no socket it is lost. */
export class SlackSockets implements Sockets {
  /** Each with the simulator's address as its client knows it. */
  readonly #open = new Map<WebSocket, string>();
  readonly #silent = new WeakSet<WebSocket>();
  readonly #unacknowledged = new Set<string>();
  readonly #place: Place;
  #turn = 0;

  constructor(place: Place) {
    this.#place = place;
    place.onHappened = (happened) => {
      const [root] = this.#open.values();
      if (root) for (const payload of payloadsOf(place, happened, root)) this.#deliver(payload, 0);
    };
  }

  accept(socket: WebSocket, root: string): void {
    if (this.#place.team.offline) return void socket.terminate();
    this.#open.set(socket, root);
    let unanswered = 0;
    const pings = setInterval(() => {
      if (this.#silent.has(socket)) return;
      if (++unanswered > 2) socket.terminate();
      else socket.ping();
    }, PING_MS).unref();
    socket.on("pong", () => {
      unanswered = 0;
    });
    socket.on("message", (data) =>
      this.#unacknowledged.delete(/"envelope_id":"([\w-]+)"/.exec(String(data))?.[1] ?? ""),
    );
    socket.on("close", () => {
      clearInterval(pings);
      this.#open.delete(socket);
    });
    socket.send(JSON.stringify({ type: "hello", num_connections: this.#open.size }));
  }

  #deliver(payload: object, retry_attempt: number): void {
    const socket = [...this.#open.keys()][this.#turn++ % this.#open.size];
    const [envelope_id, type] = [randomUUID(), "event" in payload ? "events_api" : "interactive"];
    if (socket && !this.#silent.has(socket)) socket.send(JSON.stringify({ envelope_id, type, payload, retry_attempt }));
    if (type !== "events_api" || retry_attempt === RETRIES) return;
    this.#unacknowledged.add(envelope_id);
    setTimeout(() => {
      if (this.#unacknowledged.delete(envelope_id)) this.#deliver(payload, retry_attempt + 1);
    }, ACK_MS).unref();
  }

  disturb(fault: SocketFault): void {
    for (const socket of this.#open.keys()) {
      if (fault === "silence") {
        this.#silent.add(socket);
        socket.pause();
      } else if (fault === "refresh") {
        socket.send(JSON.stringify({ type: "disconnect", reason: "warning" }));
        setTimeout(() => socket.close(), REFRESH_MS).unref();
      } else socket.terminate();
    }
  }

  counts() {
    return { sockets: this.#open.size, unacknowledged: this.#unacknowledged.size };
  }
}
