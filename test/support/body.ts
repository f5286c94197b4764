import { buffer } from "node:stream/consumers";

/** A request's body. One that is cut off, as by a killed process, never comes: its rejection would fail the whole run. */
export const bodyOf = (request) => buffer(request).catch(() => new Promise(() => {}));
