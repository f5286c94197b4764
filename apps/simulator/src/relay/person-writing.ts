import { RequestError } from "../http/request-error.ts";
import type { PhoneMessage } from "../phones/chat.ts";
import type { Content } from "../world/model.ts";
import { markDelivered } from "./changes.ts";
import type { Mac } from "./mac.ts";
import type { Row } from "./model.ts";
import type { LineAction } from "./person-fields.ts";
import { attachmentOf, previewAttachment } from "./person-files.ts";

const URL_BALLOON = "com.apple.messages.URLBalloonProvider";

/** A message from the person, or from the operator's own phone. With `link_preview` it can be two; the last is returned. */
export async function write(mac: Mac, action: LineAction): Promise<PhoneMessage> {
  const { body } = action;
  if (body.link_preview) return writeLink(mac, action);
  const content = await action.content();
  const attachment = await attachmentOf(mac.world, content, body);
  const attachments = attachment && [{ ...attachment, onDiskAtMs: fromNow(mac, body.on_disk_after_ms) }];
  return arrive(mac, action, content, { attachments, isAudioMessage: action.action === "voice" });
}

async function writeLink(mac: Mac, action: LineAction): Promise<PhoneMessage> {
  const link = /https?:\/\/\S+/.exec(action.body.text ?? "")?.[0];
  if (link === undefined) throw new RequestError(400, '"link_preview" needs a "text" with a link in it.');
  const { text = "", reply_to } = await action.content();
  const attachments = [await previewAttachment(mac.world)];
  const words = text.replace(link, "").trim();
  if (words) arrive(mac, action, { text: words, reply_to }, {});
  return arrive(
    mac,
    action,
    { text: link, reply_to: words ? undefined : reply_to },
    { balloonBundleId: URL_BALLOON, attachments },
  );
}

function arrive(mac: Mac, { person, chat, body }: LineAction, content: Content, fields: Partial<Row>): PhoneMessage {
  const isFromMe = body.from_operator === true;
  const row = mac.insert({
    chat: mac.openChat(chat.address, body.service),
    handle: isFromMe && body.group ? undefined : person.address,
    mentions: body.mentions,
    isFromMe,
    text: content.text,
    dateCreated: mac.world.now() - (body.sent_ago_ms ?? 0),
    threadOriginatorGuid: mac.threadRoot(chat.message(content.reply_to)?.vendor_id),
    linkedAtMs: fromNow(mac, body.linked_after_ms),
    attachmentsAtMs: fromNow(mac, body.attachments_after_ms),
    ...fields,
  });
  const side = isFromMe ? ({ from: "bot", status: "sent" } as const) : ({ from: "person" } as const);
  const writer = body.group && !isFromMe ? { id: person.address, name: person.name } : undefined;
  if (writer) mac.members.set(writer.id, writer.id);
  const message = chat.add({ ...content, ...side, writer, vendor_id: row.guid });
  // The relay sees only the rows that have a chat.
  if (body.linked_after_ms) mac.watcher.noticeAfter(row.guid, body.linked_after_ms);
  else void mac.watcher.notice(row.guid);
  if (body.attachments_update) mac.watcher.noticeAfter(row.guid, body.attachments_after_ms ?? 0);
  if (isFromMe && mac.line.auto_deliver) void markDelivered(mac, row);
  return message;
}

function fromNow(mac: Mac, ms: number | undefined): number | undefined {
  return ms === undefined ? undefined : mac.world.now() + ms;
}
