import type { Id } from "../contract/ids.ts";
import type { Logger } from "../runtime/logger.ts";

/** What follows from an event is logged under an id that every role can work out, so none is stored or passed. */
export const requestIdOf = (event: Id<"evt">): Id<"req"> => `req_${event.slice("evt_".length)}`;

/** The logger, if it shows the happy path. With `debug?.debug({...})` not even the fields are built otherwise. */
export const ifDebugging = (log: Logger) => (log.isLevelEnabled("debug") ? log : undefined);
