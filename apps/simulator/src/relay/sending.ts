import * as v from "valibot";
import type { Content } from "../world/model.ts";
import { type Call, optionalText, partIndex } from "./call.ts";
import { markDelivered } from "./changes.ts";
import { badRequest, SEND_FAILED, sendError } from "./errors.ts";
import type { Mac } from "./mac.ts";
import type { MacChat, Row } from "./model.ts";
import { notifiedShape } from "./shapes.ts";

const TRANSACTION_TIMEOUT_MS = 120_000;

export const sendFields = {
  tempGuid: optionalText,
  method: v.nullish(v.picklist(["apple-script", "private-api"]), "apple-script"),
  selectedMessageGuid: optionalText,
  partIndex,
};

interface Send {
  chatGuid: string;
  tempGuid: string;
  method: string;
  selectedMessageGuid: string;
}

/** What the relay does to an email address before it gives it to AppleScript or starts a chat with it. */
export const stripAddress = (address: string) => (address.includes("@") ? address.replace(/[^\w@.]/g, "") : address);

/** Sends a text or a file the way that the call asks for, and returns its row as the relay first finds it. */
export async function send(call: Call, asked: Send, content: Content, fields: Partial<Row> = {}): Promise<Row> {
  const { mac } = call;
  const usesPrivateApi = asked.method === "private-api" || asked.selectedMessageGuid !== "";
  if (usesPrivateApi) mac.requirePrivateApi();
  else if (!asked.tempGuid) throw badRequest("A 'tempGuid' is required when sending via AppleScript");
  if (asked.selectedMessageGuid && mac.line.replies_hang) {
    await mac.world.waiters.until(mac.lines.name, () => !mac.line.replies_hang, TRANSACTION_TIMEOUT_MS, call.hangUp());
    throw sendError("Transaction timeout");
  }
  const chatGuid = usesPrivateApi ? asked.chatGuid : asked.chatGuid.replace(/(?<=;-;).+/, stripAddress);
  const chat = mac.chats.get(chatGuid) ?? unknownChat(mac, chatGuid, usesPrivateApi);
  const threadOriginatorGuid = mac.threadRoot(asked.selectedMessageGuid);
  const row = mac.insert({
    chat,
    isFromMe: true,
    text: content.text,
    error: call.rowError,
    threadOriginatorGuid,
    ...fields,
  });
  if (row.error === 0) {
    const repliedTo = mac.onPhone(asked.selectedMessageGuid);
    const reply_to = repliedTo?.chat.address === chat.address ? repliedTo.message.id : undefined;
    mac
      .phone(chat.address)
      .add({ ...content, reply_to, mentions: row.mentions, from: "bot", vendor_id: row.guid, status: "sent" });
  }
  // The relay looks for the row under the guid it was given, so under a wrong one the message goes and the call fails.
  const isFound = chat.guid === asked.chatGuid;
  await echo(mac, row, isFound ? asked.tempGuid : "");
  if (!isFound) throw sendError(SEND_FAILED, null);
  return row;
}

/** The webhooks of an own send, which race its answer. */
export async function echo(mac: Mac, row: Row, tempGuid = ""): Promise<void> {
  const data = notifiedShape(mac, row);
  const posts = [mac.watcher.notice(row.guid)];
  if (row.error !== 0) posts.push(mac.watcher.post("message-send-error", { ...data, tempGuid: tempGuid || undefined }));
  else if (tempGuid) posts.push(mac.watcher.post("new-message", { ...data, tempGuid }));
  // SMS has no receipts.
  if (row.error === 0 && mac.line.auto_deliver && row.chat.service !== "SMS") posts.push(markDelivered(mac, row));
  if (mac.line.echo_first) await Promise.all(posts);
}

/** AppleScript falls back on sending to the address in the guid. */
function unknownChat(mac: Mac, chatGuid: string, usesPrivateApi: boolean): MacChat {
  if (usesPrivateApi) throw sendError("Chat does not exist!");
  const [, service, address] = /^(\w+);-;(.+)$/.exec(chatGuid) ?? [];
  if (service === undefined || address === undefined) throw sendError(`Can’t get chat id "${chatGuid}". (-1728)`);
  const known = mac.chats.all().findLast((chat) => chat.address === address);
  if (known && (mac.hasAnyGuids || service === "any")) return known;
  if (mac.hasAnyGuids || service === "any") throw sendError("Can’t make any into type constant. (-1700)");
  return mac.openChat(address, service);
}
