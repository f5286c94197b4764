import type { Answer, Relay } from "./relay.ts";

/** A row of the Mac's table of messages, as the relay shows it. Dates are by the Mac's clock. */
export interface Row {
  originalROWID: number;
  guid: string;
  isFromMe: boolean;
  text?: string | null;
  subject?: string | null;
  handle?: { address: string } | null;
  chats?: { guid: string; style?: number }[];
  attachments?: RowAttachment[];
  itemType?: number;
  error?: number;
  dateCreated: number;
  isDelivered?: boolean;
  dateDelivered?: number | null;
  dateRead?: number | null;
  /** These three are absent before macOS 13. */
  dateEdited?: number | null;
  dateRetracted?: number | null;
  partCount?: number | null;
  threadOriginatorGuid?: string | null;
  associatedMessageGuid?: string | null;
  associatedMessageType?: string | null;
  balloonBundleId?: string | null;
  isAudioMessage?: boolean;
}

export interface RowAttachment {
  guid: string;
  mimeType?: string | null;
  transferName?: string | null;
  totalBytes?: number;
  isSticker?: boolean;
  hideAttachment?: boolean;
}

/** The relay joins these with AND and hands them to SQLite, adding no brackets. */
export interface Condition {
  statement: string;
  args: Record<string, unknown>;
}

interface Query {
  where?: Condition[];
  /** By the date of creation, as is `sort`. */
  after?: number;
  sort?: "ASC" | "DESC";
  limit?: number;
  offset?: number;
}

export const OURS: Condition = { statement: "message.is_from_me = :ours", args: { ours: 1 } };

/** One page. A row that is not yet linked to a chat is left out. */
export async function queryRows(relay: Relay, query: Query): Promise<Answer<Row[]>> {
  const body = { with: ["chat", "attachment"], convertAttachments: false, sort: "ASC", limit: 1000, ...query };
  const answer = await relay.call<Row[]>("POST", "/message/query", { body });
  if (answer.kind !== "ok") return answer;
  if (Array.isArray(answer.data) && answer.data.every((row) => Number.isSafeInteger(row?.originalROWID))) return answer;
  return { kind: "lost", reason: "an answer that is not a list of messages", written: true };
}

export async function queryAllRows(relay: Relay, query: Query): Promise<Answer<Row[]>> {
  const rows: Row[] = [];
  for (;;) {
    const page = await queryRows(relay, { ...query, offset: rows.length });
    if (page.kind !== "ok") return page;
    rows.push(...page.data);
    if (page.data.length === 0 || rows.length >= (page.total ?? 0)) return { kind: "ok", data: rows };
  }
}

export const isUnsent = (row: Row) => Boolean(row.dateRetracted || (row.dateEdited && row.partCount === 0));

export const directChatOf = (row: Row) => row.chats?.find(({ guid }) => guid.includes(";-;"))?.guid;
