import type { Subject } from "../retention/hooks.ts";
import { moveSetAside } from "./set-aside.ts";

export const lanes: Subject = { tables: ["lanes", "lane_tails", "set_aside"], merge: moveSetAside };
