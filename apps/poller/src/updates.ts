import type { Received } from "@switchboard/channels/channel";
import type { Batch } from "@switchboard/core/inbound/store";

export type Updates = Pick<Batch, "inbound" | "receipts" | "news">;

/** What is kept of an update: the vendor's own text if it could not be read, or else what could not be stored. */
export type Kept = { unread: string } | Updates;

export const NO_UPDATES: Updates = { inbound: [], receipts: [], news: [] };

export const updatesOf = ({ inbound, receipts = [], news = [] }: Received): Updates => ({ inbound, receipts, news });

export const oneByOne = ({ inbound, receipts, news }: Updates): Updates[] => [
  ...inbound.map((one) => ({ ...NO_UPDATES, inbound: [one] })),
  ...receipts.map((one) => ({ ...NO_UPDATES, receipts: [one] })),
  ...news.map((one) => ({ ...NO_UPDATES, news: [one] })),
];

export const recipientOf = (kept: Kept) =>
  ("inbound" in kept && kept.inbound[0]?.person.recipient.replaceAll("\0", "")) || null;
