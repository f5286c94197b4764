import { errors } from "@switchboard/shared/contract/errors";
import { ClientFrame, Ref } from "@switchboard/shared/contract/frames";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { parseJson } from "@switchboard/shared/contract/json";
import { type Send, sendFields } from "@switchboard/shared/contract/send";
import type { ErrorObject } from "@switchboard/shared/contract/service-error";
import { validate } from "@switchboard/shared/contract/validate";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { InFlight } from "@switchboard/shared/util/async";
import * as v from "valibot";
import type { WebSocket } from "ws";
import { guard, SENDING } from "../auth/needs.ts";
import { describeFault } from "../http/faults.ts";
import { readIdempotency } from "../http/idempotency.ts";
import { noteRefusal } from "../http/refusals.ts";
import type { Prepared } from "../http/route.ts";
import { submitSend } from "../messages/submit.ts";
import type { Services } from "../services/services.ts";
import { Holds } from "./holds.ts";

/** Past either, the socket is not read until some frames have been answered. */
export const MAX_FRAMES = 1000;
export const MAX_BYTES = 8 * 1024 * 1024;

type Respond = (frame: string, error?: ErrorObject) => void;
type SendFrame = Exclude<ClientFrame, { type: "ping" }>;

/** A socket's frames. Each gets exactly one answer, and those to one conversation keep their order. */
export class FrameQueue {
  readonly #services: Services;
  readonly #socket: WebSocket;
  readonly #key: string;
  readonly #scope: Scope;
  readonly #respond: Respond;
  readonly #inHand = new InFlight();
  readonly #holds = new Holds();
  readonly #lastTo = new Map<string, Promise<void>>();
  /** How the latest frames name their conversations, and the end of all that named them another way. */
  #run: { naming: string; after: Promise<unknown> } | undefined;
  #bytes = 0;
  #dropped = false;

  constructor(services: Services, socket: WebSocket, key: string, scope: Scope, respond: Respond) {
    this.#services = services;
    this.#socket = socket;
    this.#key = key;
    this.#scope = scope;
    this.#respond = respond;
  }

  /** False for a frame that sends nothing: a ping, or one that is refused at once. */
  add(data: Buffer, isBinary: boolean): boolean {
    const requestId = newId("req");
    let input: Record<string, unknown> | undefined;
    let frame: SendFrame;
    try {
      if (isBinary) throw errors.invalid("body", "came in a binary frame", "Send JSON in a text frame.");
      input = parseJson(data.toString()) as Record<string, unknown>;
      const valid = validate(ClientFrame, input);
      if (valid.type === "ping") {
        this.#respond(JSON.stringify({ type: "pong", ref: valid.ref }));
        return false;
      }
      frame = valid;
      if (this.#services.stopping.aborted) throw errors.unavailable();
    } catch (fault) {
      noteRefusal(this.#services, this.#scope, input?.conversation, fault);
      const ref = v.is(Ref, input?.ref) ? input?.ref : undefined;
      this.#refuse(ref, describeFault(this.#services.runtime, fault, requestId));
      return false;
    }

    // An id, a contact and an address may all mean one conversation, so a change between them waits its turn.
    const naming = frame.type === "send" ? "id" : frame.to.contact ? "contact" : "address";
    if (this.#run?.naming !== naming) {
      this.#run = { naming, after: Promise.all(this.#lastTo.values()) };
      this.#lastTo.clear();
    }
    // One command in flight for each conversation is what orders pipelined frames.
    const to = frame.type === "send" ? frame.conversation : JSON.stringify([frame.sender, frame.to]);
    const answered = (this.#lastTo.get(to) ?? this.#run.after).then(async () => {
      if (!this.#dropped) await this.#answer(frame, to, input, requestId);
      if (this.#lastTo.get(to) === answered) this.#lastTo.delete(to);
      this.#bytes -= data.length;
      if (!this.#dropped && this.#socket.isPaused && !this.#isFull()) this.#socket.resume();
    });
    this.#lastTo.set(to, answered);
    this.#inHand.add(answered);
    this.#bytes += data.length;
    if (this.#isFull()) this.#socket.pause();
    return true;
  }

  /** Gives up the frames that have not begun. With no answer, their sender will take them for unsent. */
  drop(): void {
    this.#dropped = true;
  }

  finished(): Promise<void> {
    return this.#inHand.finished();
  }

  #isFull(): boolean {
    return this.#inHand.size > MAX_FRAMES || this.#bytes > MAX_BYTES;
  }

  async #answer(frame: SendFrame, to: string, input: Record<string, unknown>, requestId: Id<"req">): Promise<void> {
    const { runtime } = this.#services;
    try {
      this.#holds.check(to, runtime.clock.now());
      const { json, status } = await this.#submit(frame, input, requestId);
      if (status === 202) this.#respond(`{"type":"ack","ref":${JSON.stringify(frame.ref)},"message":${json}}`);
      else this.#refuse(frame.ref, JSON.parse(json).error);
    } catch (fault) {
      const error = describeFault(runtime, fault, requestId);
      noteRefusal(this.#services, this.#scope, to, fault);
      this.#holds.note(to, error, runtime.clock.now());
      this.#refuse(frame.ref, error);
    }
  }

  async #submit(frame: SendFrame, input: Record<string, unknown>, requestId: Id<"req">): Promise<Prepared> {
    const { keys, limits } = this.#services;
    const caller = await keys.check(this.#key);
    guard(caller, SENDING, frame);
    const usage = await limits.countRequest(caller.key.id);
    if (usage.exceeded) throw errors.tooManyRequests("key", usage.resetMs);

    // Fingerprinted as the HTTP request that it stands for, so that a repeat may come by either way.
    const { type: _type, ref: _ref, idempotency_key, conversation: _conversation, ...body } = input;
    const path = frame.type === "send" ? `/v1/conversations/${frame.conversation}/messages` : "/v1/messages";
    const idempotency = readIdempotency(idempotency_key, "idempotency_key", path, body);
    const to = frame.type === "send" ? { conversation: frame.conversation } : { sender: frame.sender, ...frame.to };
    const send = Object.fromEntries(Object.entries(frame).filter(([name]) => name in sendFields)) as Send;
    return submitSend({ ...this.#services, caller, requestId, idempotency }, to, send);
  }

  #refuse(ref: unknown, error: ErrorObject): void {
    this.#respond(JSON.stringify({ type: "error", ref, error }), error);
  }
}
