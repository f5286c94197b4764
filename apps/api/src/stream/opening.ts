import type { Position } from "@switchboard/core/log/events";
import { findCursor, readHead } from "@switchboard/core/log/queries";
import { errors } from "@switchboard/shared/contract/errors";
import type { EventType } from "@switchboard/shared/contract/events";
import type { Right } from "@switchboard/shared/contract/rights";
import { validate } from "@switchboard/shared/contract/validate";
import type { FastifyReply, FastifyRequest } from "fastify";
import * as v from "valibot";
import { bearerKey, type KeyHolder } from "../auth/keys.ts";
import type { LocalRate } from "../auth/local-rate.ts";
import { demand } from "../auth/needs.ts";
import { TypeFilter } from "../events/routes.ts";
import { admitRequest } from "../http/admission.ts";
import { Cursor } from "../http/paging.ts";
import { readQuery } from "../http/query.ts";
import type { Services } from "../services/services.ts";
import { IDLE_FRAME_BYTES } from "./floods.ts";
import type { StreamSlots } from "./slots.ts";

export const SUBPROTOCOL = "svc";
const KEY_PROTOCOL = "svc.key.";

export const StreamQuery = v.object({ after: v.optional(Cursor), type: v.optional(TypeFilter) });

const STREAM_NEEDS: Right[] = ["read"];

export interface Opening {
  key: string;
  caller: KeyHolder;
  from: Position;
  types: EventType[] | undefined;
  /** Gives the stream's place among those of its key back. */
  release(): void;
  /** Counts a frame that sends nothing, and gives the milliseconds to wait if the key has sent too many. */
  countIdle(bytes: number): number;
}

/** Checks a request for the stream. A `fault` is told on the upgraded socket; what is thrown gets no upgrade. */
export async function openStream(
  services: Services,
  slots: StreamSlots,
  idleFrames: LocalRate,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<{ opening: Opening } | { fault: unknown }> {
  const { sql } = services.runtime;
  const offered = (request.headers["sec-websocket-protocol"] ?? "").split(",").map((name) => name.trim());
  const offeredKey = offered.find((name) => name.startsWith(KEY_PROTOCOL))?.slice(KEY_PROTOCOL.length);
  const { authorization } = request.headers;
  const readKey = () => (authorization || offeredKey === undefined ? bearerKey(authorization) : offeredKey);
  const admission = admitRequest(services, request, reply, { keyed: true, readKey });

  // The only protocol that we could select would echo the key.
  if (offeredKey !== undefined && !offered.includes(SUBPROTOCOL)) {
    await admission.catch(() => {});
    throw errors.invalid(
      "Sec-WebSocket-Protocol",
      "offers the key without `svc`",
      "Offer both `svc` and `svc.key.<key>`.",
    );
  }
  try {
    const caller = (await admission) as KeyHolder;
    demand(caller, STREAM_NEEDS);
    const waitMs = idleFrames.waitMs(caller.key.id);
    if (waitMs > 0) throw errors.tooManyIdleFrames(waitMs);
    const { after, type } = validate(StreamQuery, readQuery(request, StreamQuery));
    const start = await (after ? findCursor(sql, caller.scope, "after", after) : readHead(sql, caller.scope));
    const release = request.ws ? await slots.take(caller.key.id) : () => {};
    // Also if the handshake never completes.
    if (request.raw.socket.destroyed) release();
    else if (request.ws) request.raw.socket.once("close", release);
    const countIdle = (bytes: number) => idleFrames.count(caller.key.id, 1 + Math.floor(bytes / IDLE_FRAME_BYTES));
    const from = { seq: start.seq, id: start.id };
    return { opening: { key: readKey(), caller, from, types: type, release, countIdle } };
  } catch (fault) {
    return { fault };
  }
}
