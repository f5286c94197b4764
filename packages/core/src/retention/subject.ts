import type { Subject } from "./hooks.ts";

export const retention: Subject = { tables: ["retention"] };
