import type { Socket } from "node:net";
import { KIB, SECOND } from "@switchboard/shared/contract/limits";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { WebSocket } from "ws";
import { createLocalRate, type LocalRate } from "../auth/local-rate.ts";

// An idle frame is one that sends nothing: a ping, a pong that nobody asked for, or one that is invalid or too late.
export const IDLE_FRAMES = 1000;
export const IDLE_FRAMES_WINDOW_MS = 10 * SECOND;
/** A frame counts once more for each of these, since it had to be parsed. */
export const IDLE_FRAME_BYTES = 16 * KIB;

/** Counts by key, so that connecting again gains nothing. Every stream that a key may hold has room to ping. */
export const createIdleFrameRate = ({ clock, config }: Runtime): LocalRate =>
  createLocalRate(clock, Math.max(IDLE_FRAMES, 10 * config.streamsPerKey), IDLE_FRAMES_WINDOW_MS);

/** Ends a stream that has been sent its close frame. The library would parse all that still comes, for 30 seconds. */
export function hangUp(socket: WebSocket, connection: Socket): void {
  socket.pause();
  connection.end();
  // Closing at once would reset a client that is still writing, and it would never learn why.
  setTimeout(() => socket.terminate(), SECOND).unref();
}
