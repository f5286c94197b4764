import { familyOf, withFiles } from "../files.ts";
import type { Attachment, Inbound, InboundMessage, Person } from "../inbound.ts";
import { readChoice } from "../text/numbered.ts";
import { idOf } from "../untrusted.ts";
import { groupAt, isGroupGuid, normalise, partnerOf, personAt } from "./addresses.ts";
import { editId, targetOf } from "./ids.ts";
import { isUnsent, type Row, type RowAttachment } from "./rows.ts";
import { readTapback } from "./tapbacks.ts";

const LINK_PREVIEW = "com.apple.messages.URLBalloonProvider";

const textOf = ({ subject, text }: Row) => [subject, text].filter(Boolean).join("\n").replaceAll("\uFFFC", "").trim();

/** Leaves out the pictures that make up a link's preview. */
const filesOf = ({ attachments = [] }: Row) =>
  attachments.filter((file) => !file.hideAttachment && !file.transferName?.endsWith("pluginPayloadAttachment"));

/** Whether Messages has yet to link the row's attachments to it. */
export function isIncomplete(row: Row): boolean {
  if (row.itemType || row.balloonBundleId || readTapback(row) || isUnsent(row)) return false;
  const [files, parts] = [row.attachments?.length ?? 0, row.partCount || 1];
  return textOf(row) ? files === 0 && parts > 1 : files < parts;
}

/** What a person's row says. It may be nothing, as for a notice of Messages' own. */
export function readRow(row: Row, chat: string): Inbound[] {
  if (row.itemType || isUnsent(row)) return [];
  const place = placeOf(row, chat);
  const tapback = readTapback(row);
  if (tapback) {
    const emoji = tapback.emoji ? [tapback.emoji] : [];
    const [added, removed] = tapback.removes ? [[], emoji] : [emoji, []];
    const to = idOf(targetOf(row.associatedMessageGuid ?? ""));
    return [{ kind: "reaction", ...place, to, added, removed, sole: row.guid }];
  }

  const [text, files] = [textOf(row), filesOf(row)];
  const replyTo = row.threadOriginatorGuid ?? (row.associatedMessageGuid && targetOf(row.associatedMessageGuid));
  const effect = row.expressiveSendStyleId;
  const message = {
    kind: "message",
    ...place,
    addressees: place.author && row.mentions?.map(normalise),
    channelMessageId: row.guid,
    replyTo: replyTo || undefined,
    original: effect ? { type: "message", effect } : undefined,
  } as const;
  if (files.length > 0) {
    const attachments = files.map((file) => readFile(file, row));
    return withFiles(message, text, attachments);
  }
  const app = row.balloonBundleId === LINK_PREVIEW ? undefined : row.balloonBundleId;
  if (!text && !app) return [];
  const original = app ? { ...message.original, type: "app_message", bundle_id: app } : message.original;
  const said = text || `Sent something from the iMessage app ${app?.split(":").at(-1)}, which only Messages can show.`;
  return [{ ...message, content: { type: "text", text: said }, original, choice: readChoice(text) }];
}

function placeOf(row: Row, chat: string): { person: Person; author?: Person } {
  const isGroup = isGroupGuid(chat);
  const writer = personAt(row.handle?.address ?? (isGroup ? "" : partnerOf(chat)), isGroup ? undefined : chat);
  if (!writer.recipient) throw new TypeError("A row names nobody");
  if (!isGroup) return { person: writer };
  return { person: groupAt(chat, row.chats?.find(({ guid }) => guid === chat)?.displayName), author: writer };
}

export const readUnsend = (row: Row, chat: string): Inbound => ({
  kind: "unsend",
  ...placeOf(row, chat),
  of: row.guid,
});

/** Only a row's text can be edited, and the first of its messages has that. */
export function readEdit(row: Row, chat: string): InboundMessage[] {
  const [first] = readRow(row, chat);
  if (first?.kind !== "message") return [];
  return [{ ...first, channelMessageId: editId(row.guid, row.dateEdited ?? 0), editOf: row.guid, choice: undefined }];
}

/** The attachments of a row whose text has been read already, under the row's own id. */
export function readLateFiles(row: Row, chat: string): InboundMessage[] {
  return readRow({ ...row, text: null, subject: null }, chat).flatMap((it, index) =>
    it.kind === "message" && it.content.type === "attachment"
      ? { ...it, channelMessageId: `${row.guid}@${index}` }
      : [],
  );
}

function readFile({ guid, mimeType, transferName, totalBytes, isSticker }: RowAttachment, row: Row): Attachment {
  const family = familyOf(mimeType);
  return {
    type: "attachment",
    as: row.isAudioMessage ? "voice" : isSticker ? "sticker" : family,
    reference: guid,
    key: guid,
    // The relay converts these as they are downloaded.
    filename: transferName?.replace(/\.(hei[cf]|tiff?)$/i, ".jpg").replace(/\.caf$/i, ".mp3"),
    mimeType: mimeType ?? undefined,
    sizeBytes: totalBytes || undefined,
  };
}
