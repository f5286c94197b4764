import type { Database } from "./database.ts";
import { type Attachment, GROUP, GROUP_IDENTIFIER, type MacChat, type Row } from "./model.ts";

const UTIS: Record<string, string> = {
  "image/jpeg": "public.jpeg",
  "image/png": "public.png",
  "image/gif": "com.compuserve.gif",
  "image/heic": "public.heic",
  "video/mp4": "public.mpeg-4",
  "audio/mpeg": "public.mp3",
  "audio/x-caf": "com.apple.coreaudio-format",
  "application/pdf": "com.adobe.pdf",
  "text/vcard": "public.vcard",
  "text/x-vlocation": "public.vlocation",
};
const TRANSFER = { waiting: 0, finished: 5 };

export interface Joins {
  chats: boolean;
  attachments: boolean;
  attributedBody?: boolean;
}

const USUAL_JOINS: Joins = { chats: true, attachments: true };

export function chatShape({ guid, address, title = "" }: MacChat) {
  const isGroup = address === GROUP;
  return { guid, style: isGroup ? 43 : 45, chatIdentifier: isGroup ? GROUP_IDENTIFIER : address, displayName: title };
}

/** A message as a webhook carries it. */
export function notifiedShape(mac: Database, row: Row, joins = USUAL_JOINS) {
  const { tapback } = row;
  return {
    originalROWID: row.rowid,
    guid: row.isUnreadable ? null : row.guid,
    text: row.text?.replaceAll("\ufffc", "").trim() ?? (row.attachments ? "" : null),
    handle: row.handle === undefined ? null : { address: row.handle, service: row.chat.service },
    chats: joins.chats && mac.hasPassed(row.linkedAtMs) ? [chatShape(mac.chats.get(row.chat.guid) ?? row.chat)] : [],
    attachments: joinedAttachments(mac, row, joins).map(attachmentShape),
    isFromMe: row.isFromMe,
    error: row.error,
    dateCreated: row.dateCreated,
    isDelivered: row.dateDelivered !== undefined || !row.isFromMe,
    dateDelivered: row.dateDelivered ?? null,
    dateRead: row.dateRead ?? null,
    dateEdited: row.dateEdited ?? null,
    dateRetracted: null,
    partCount: row.isUnsent ? 0 : row.text && row.attachments && !row.balloonBundleId ? 2 : 1,
    itemType: row.groupChange?.itemType ?? 0,
    groupActionType: row.groupChange?.groupActionType ?? 0,
    balloonBundleId: row.balloonBundleId ?? null,
    threadOriginatorGuid: row.threadOriginatorGuid ?? null,
    associatedMessageGuid: tapback ? `p:0/${tapback.target}` : null,
    associatedMessageType: tapback?.type ?? null,
  };
}

/** A message as a call returns it, with the fields that webhooks leave out. */
export function messageShape(mac: Database, row: Row, joins = USUAL_JOINS) {
  return {
    ...notifiedShape(mac, row, joins),
    isAudioMessage: row.isAudioMessage ?? false,
    attributedBody:
      joins.attributedBody && row.text
        ? [
            {
              string: row.text,
              runs: (row.mentions ?? [undefined]).map((it) => ({
                range: [0, row.text?.length],
                attributes: { __kIMMentionConfirmedMention: it },
              })),
            },
          ]
        : null,
    attachments: joinedAttachments(mac, row, joins).map((attachment) => ({
      ...attachmentShape(attachment),
      isSticker: attachment.isSticker ?? false,
      hideAttachment: attachment.hideAttachment ?? false,
      transferState: mac.hasPassed(attachment.onDiskAtMs) ? TRANSFER.finished : TRANSFER.waiting,
    })),
  };
}

function joinedAttachments(mac: Database, row: Row, joins: Joins): Attachment[] {
  return joins.attachments && mac.hasPassed(row.attachmentsAtMs) ? (row.attachments ?? []) : [];
}

function attachmentShape({ guid, mimeType, transferName, totalBytes }: Attachment) {
  return { guid, uti: UTIS[mimeType ?? ""] ?? "public.data", mimeType, transferName, totalBytes };
}
