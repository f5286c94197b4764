import type { Id } from "../contract/ids.ts";
import type { ChannelName, Sender, SenderState } from "../contract/resources.ts";
import { iso } from "../runtime/clock.ts";

type SenderStatus = Exclude<Sender["status"], "throttled">;

export interface SenderRow {
  id: Id<"snd">;
  /** Null for a shared sandbox sender. */
  app_id: Id<"app"> | null;
  channel: ChannelName;
  vendor_id: string;
  /** Encrypted. */
  credentials: string;
  display_name: string;
  address: Omit<Sender["address"], "link">;
  status: SenderStatus;
  status_reason: string | null;
  problem: Sender["problem"] | null;
  throttled_until: Date | null;
  signals_from: Date | null;
  paused_until: Date | null;
  state: SenderState | null;
  reply_only: boolean;
  access: NonNullable<Sender["access"]>;
  vendor_account: string | null;
  created_at: Date;
}

/** What makes a sender's link. The channels do, and this package cannot import them. */
export interface Links {
  get(channel: ChannelName): { link(address: SenderRow["address"], joinCode?: string): string };
}

export function publicStatus(row: SenderRow): Sender["status"] {
  return row.status === "active" && row.throttled_until ? "throttled" : row.status;
}

/** `joinCode` is that of the app that is looking. Only a shared sender shows it. */
export function toSender(row: SenderRow, links: Links, joinCode?: string): Sender {
  const shared = row.app_id === null;
  const code = shared ? joinCode : undefined;
  return {
    id: row.id,
    channel: row.channel,
    kind: shared ? "shared" : "dedicated",
    status: publicStatus(row),
    status_reason: row.status_reason ?? undefined,
    problem: (row.status === "active" && row.problem) || undefined,
    livemode: !shared,
    display_name: row.display_name,
    address: { ...row.address, link: links.get(row.channel).link(row.address, code) },
    can_start: !shared && !row.reply_only && row.status === "active",
    access: shared ? undefined : row.access,
    quality_rating: row.state?.quality_rating,
    join_code: code,
    throttled_until: row.status === "active" && row.throttled_until ? iso(row.throttled_until) : undefined,
    created_at: iso(row.created_at),
  };
}

/** The Redis key of a copy of a sender's cursor, by which a restored database finds how far reading had come. */
export const cursorCopy = (sender: Id<"snd">) => `cursor:${sender}`;
