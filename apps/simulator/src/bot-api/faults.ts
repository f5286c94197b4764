import type { Socket } from "node:net";
import { pause, sharedAbort } from "@switchboard/shared/util/async";
import type { FastifyReply } from "fastify";
import { BotApiError } from "../http/bot-api-errors.ts";

/** What a fault calls the fetching of a file, which is no method. */
export const DOWNLOAD = "download";

interface Target {
  /** The id of a bot, a line or a number. */
  senderId: number | string;
  /** The person's user id or address. */
  userId?: number | string;
  /** In lower case. */
  method?: string;
}

export type FaultEffect =
  { mode: "fail" | "fail_after"; error: Error } | { mode: "hang" | "lose_answer" | "delay"; seconds?: number };

type Fault = Target & FaultEffect & { count: number; skip: number };

/** The faults that are waiting for a call, and the calls they hold. They do not survive a restart. */
export class Faults {
  #waiting: Fault[] = [];
  readonly #hanging = new Set<Socket>();
  #delays = sharedAbort();
  #isClosed = false;

  add(fault: Fault): void {
    this.#waiting.push({ ...fault });
  }

  /** How many more calls will be hit. */
  left(): number {
    return this.#waiting.reduce((sum, { count }) => sum + count, 0);
  }

  /** Also resets the connections that hang, and lets delayed calls go ahead. */
  clear(): void {
    this.#waiting = [];
    for (const socket of this.#hanging) reset(socket);
    this.#delays.abort();
    this.#delays = sharedAbort();
  }

  close(): void {
    this.#isClosed = true;
    this.clear();
  }

  /** Runs a call as the oldest fault that matches it dictates. */
  async around(call: Target, reply: FastifyReply, run: () => Promise<unknown>): Promise<unknown> {
    const fault = this.#take(call);
    if (!fault) return run();
    if (fault.mode === "fail_after") await run();
    if ("error" in fault) throw fault.error;
    if (fault.mode === "delay") {
      await this.#delay(fault.seconds ?? 0);
      return run();
    }
    // From here on nothing is written to the socket.
    reply.hijack();
    const { socket } = reply.request;
    if (fault.mode === "lose_answer") {
      // A download changes nothing, so there is nothing to apply.
      if (call.method !== DOWNLOAD) await Promise.allSettled([run()]);
      reset(socket);
    } else if (!socket.destroyed) {
      this.#hanging.add(socket.once("close", () => this.#hanging.delete(socket)));
    }
    return undefined;
  }

  /** Goes on if the caller hangs up, as a request that has reached Telegram does. */
  async #delay(seconds: number): Promise<void> {
    await pause(seconds * 1000, this.#delays.signal);
    if (this.#isClosed) throw new BotApiError(500, "Internal Server Error: restart");
  }

  #take({ senderId, method, userId }: Target): Fault | undefined {
    const matching = this.#waiting.filter(
      (each) => each.senderId === senderId && (each.method ?? method) === method && (each.userId ?? userId) === userId,
    );
    const fault = matching.find((each) => each.skip === 0);
    for (const each of matching) if (each.skip > 0) each.skip--;
    if (fault && --fault.count === 0) this.#waiting.splice(this.#waiting.indexOf(fault), 1);
    return fault;
  }
}

function reset(socket: Socket): void {
  if (!socket.destroyed) socket.resetAndDestroy();
}
