import type { Bot } from "../world/model.ts";
import type { World } from "../world/world.ts";
import type { FloodLimits } from "./flood-limits.ts";
import type { Params } from "./params.ts";

/** One authenticated request. */
export interface Call {
  world: World;
  bot: Bot;
  params: Params;
  /** Absent while flood limits are off. */
  floodLimits?: FloodLimits;
  /** A signal that aborts when the caller hangs up or the simulator stops. */
  hangUp(): AbortSignal;
}

/** Returns the answer's `result`, or throws a `BotApiError`. */
export type Method = (call: Call) => unknown;
