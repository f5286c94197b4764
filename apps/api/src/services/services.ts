import type { Channels } from "@switchboard/channels/channels";
import type { GateClient } from "@switchboard/core/commands/client";
import type { Files } from "@switchboard/core/files/files";
import type { PageRoom } from "@switchboard/core/paging/page-room";
import type { Listeners } from "@switchboard/core/trace/listeners";
import type { TraceNotes } from "@switchboard/core/trace/notes";
import type { OpenTurn } from "@switchboard/core/turns/push";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Keyring } from "../auth/keys.ts";
import type { RateLimits } from "../auth/rate-limits.ts";
import type { LogHub } from "./log-hub.ts";
import type { TurnReads } from "./turn-reads.ts";
import type { TurnWaits } from "./turn-waits.ts";
import type { Waits } from "./waits.ts";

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
  turnReads: TurnReads;
  openTurn: OpenTurn;
  waits: Waits;
  pageRoom: PageRoom;
  notes: TraceNotes;
  listeners: Listeners;
  /** Aborts when the process begins to stop. */
  stopping: AbortSignal;
}
