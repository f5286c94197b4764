import type { Vendor } from "../vendor.ts";
import { createIMessage } from "./imessage.ts";

export const imessage: Vendor = {
  label: "iMessage",
  create: createIMessage,
  senderNoun: "an iMessage line",
  sendsPerSecond: 1,
};
