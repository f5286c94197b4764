import type { Channels } from "@switchboard/channels/channels";
import type { GateClient } from "@switchboard/shared/commands/client";
import type { Files } from "@switchboard/shared/files/files";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { TraceNotes } from "@switchboard/shared/store/trace-notes";
import type { Keyring } from "./auth/keys.ts";
import type { RateLimits } from "./auth/rate-limits.ts";
import type { LogHub } from "./events/hub.ts";
import type { PageRoom } from "./http/page-room.ts";
import type { Waits } from "./http/waits.ts";
import type { Listeners } from "./trace/listeners.ts";
import type { TurnWaits } from "./turns/waiting.ts";

/** What one api process holds for all its requests. */
export interface Services {
  runtime: Runtime;
  gate: GateClient;
  channels: Channels;
  files: Files;
  keys: Keyring;
  limits: RateLimits;
  hub: LogHub;
  turnWaits: TurnWaits;
  waits: Waits;
  pageRoom: PageRoom;
  notes: TraceNotes;
  listeners: Listeners;
  /** Aborts when the process begins to stop. */
  stopping: AbortSignal;
}
