import { amountOf, idOf, listOf, maybeIdOf, textOf } from "../untrusted.ts";
import { isGroupGuid } from "./addresses.ts";

/** A row of the Mac's table of messages, as the relay shows it. Dates are by the Mac's clock. */
export interface Row {
  originalROWID: number;
  guid: string;
  isFromMe: boolean;
  text?: string | null;
  subject?: string | null;
  handle?: { address: string } | null;
  chats?: { guid: string; displayName?: string }[];
  /** The addresses that it mentions. The relay gives them as attributes of the text. */
  mentions?: string[];
  attributedBody?: { runs?: { attributes?: { __kIMMentionConfirmedMention?: string } }[] }[];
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
  expressiveSendStyleId?: string | null;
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

/** What the relay gave as a row, without the fields that are not of their type. Nothing, if it lacks its ids. */
export function toRow(given: unknown): Row | undefined {
  const row = (given ?? {}) as Row;
  const guid = maybeIdOf(row.guid);
  if (!guid || !Number.isSafeInteger(row.originalROWID)) return undefined;
  const address = maybeIdOf(row.handle?.address);
  return {
    originalROWID: row.originalROWID,
    guid,
    isFromMe: Boolean(row.isFromMe),
    text: textOf(row.text),
    subject: textOf(row.subject),
    handle: address ? { address } : undefined,
    chats: listOf(row.chats).flatMap((chat) =>
      maybeIdOf(chat?.guid) ? { guid: idOf(chat.guid), displayName: textOf(chat.displayName) } : [],
    ),
    mentions: listOf(
      row.mentions ??
        listOf(row.attributedBody).flatMap((body) =>
          listOf(body?.runs).map((run) => run?.attributes?.__kIMMentionConfirmedMention),
        ),
    ).flatMap((it) => maybeIdOf(it) ?? []),
    attachments: listOf(row.attachments).flatMap(toAttachment),
    itemType: amountOf(row.itemType),
    error: errorOf(row),
    // The relay gives null for a row with no date, which would otherwise pass for history.
    dateCreated: amountOf(row.dateCreated) || Date.now(),
    isDelivered: Boolean(row.isDelivered),
    dateDelivered: amountOf(row.dateDelivered),
    dateRead: amountOf(row.dateRead),
    dateEdited: row.dateEdited === undefined ? undefined : (amountOf(row.dateEdited) ?? null),
    dateRetracted: amountOf(row.dateRetracted),
    partCount: amountOf(row.partCount),
    threadOriginatorGuid: maybeIdOf(row.threadOriginatorGuid),
    associatedMessageGuid: maybeIdOf(row.associatedMessageGuid),
    associatedMessageType:
      textOf(row.associatedMessageType) ?? (amountOf(row.associatedMessageType) || undefined)?.toString(),
    balloonBundleId: textOf(row.balloonBundleId),
    expressiveSendStyleId: textOf(row.expressiveSendStyleId),
    isAudioMessage: Boolean(row.isAudioMessage),
  };
}

function toAttachment(file: RowAttachment | null): RowAttachment | [] {
  const guid = maybeIdOf(file?.guid);
  if (!file || !guid) return [];
  return {
    guid,
    mimeType: textOf(file.mimeType),
    transferName: textOf(file.transferName),
    totalBytes: amountOf(file.totalBytes),
    isSticker: Boolean(file.isSticker),
    hideAttachment: Boolean(file.hideAttachment),
  };
}

export const errorOf = (row: Row | null | undefined) => (typeof row?.error === "number" ? row.error : 0);

export const isUnsent = (row: Row) => Boolean(row.dateRetracted || (row.dateEdited && row.partCount === 0));

/** A row that is in a group as well as a direct chat is the group's. */
export const chatOf = ({ chats = [] }: Row) =>
  (chats.find(({ guid }) => isGroupGuid(guid)) ?? chats.find(({ guid }) => guid.includes(";-;")))?.guid;

/** The highest row id among rows that could not be read, or 0. */
export const highestIdOf = (rows: unknown[]) =>
  rows.reduce<number>((highest, row) => {
    const id = (row as Row | null)?.originalROWID ?? 0;
    return Number.isSafeInteger(id) ? Math.max(highest, id) : highest;
  }, 0);
