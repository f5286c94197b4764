import type { Subject } from "../retention/hooks.ts";

export const erasures: Subject = { tables: ["erasures"] };
