import type { Subject } from "../retention/hooks.ts";

export const lanes: Subject = { tables: ["lanes", "lane_items", "set_aside"] };
