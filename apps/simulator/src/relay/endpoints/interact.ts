import * as v from "valibot";
import { type Answer, type Call, partIndex, readCall, required } from "../call.ts";
import { editRow, unsendRow } from "../changes.ts";
import { badRequest, iMessageError } from "../errors.ts";
import type { Mac } from "../mac.ts";
import type { MacChat, Row } from "../model.ts";
import { echo } from "../sending.ts";
import { messageShape } from "../shapes.ts";
import { showTapback, TAPBACKS, tapbackRow } from "../tapbacks.ts";

// The calls that only the Private API can make.

const FIRST_MACOS_WITH_EDITS = 13;
const TYPING_SHOWS_MS = 60_000;

export async function react(call: Call): Promise<Answer> {
  const { mac } = call;
  mac.requirePrivateApi();
  const asked = readCall({ chatGuid: required, selectedMessageGuid: required, reaction: v.string(), partIndex }, call);
  const isRemoval = asked.reaction.startsWith("-");
  const emoji = TAPBACKS.find(({ name }) => name === asked.reaction.slice(isRemoval ? 1 : 0))?.emoji;
  if (emoji === undefined) throw badRequest("The selected reaction is invalid.");
  const target = selected(mac, asked.selectedMessageGuid);
  const chat = existingChat(mac, asked.chatGuid);
  const row = mac.insert({ ...tapbackRow(target, emoji, isRemoval), chat, isFromMe: true, error: call.rowError });
  if (row.error === 0 && chat.address === target.chat.address) showTapback(mac, target, "bot", emoji, isRemoval);
  await echo(mac, row);
  return { message: "Reaction sent!", data: messageShape(mac, row) };
}

/** One that Messages ignores is answered 200 all the same. */
export function edit(call: Call): Answer {
  const { mac, guid } = call;
  requireEdits(mac, "edit");
  const asked = readCall({ editedMessage: required, backwardsCompatibilityMessage: required, partIndex }, call);
  const row = selected(mac, guid);
  if (row.isFromMe) editRow(mac, row, asked.editedMessage);
  return { message: "Message edited!", data: messageShape(mac, selected(mac, guid)) };
}

export function unsend(call: Call): Answer {
  const { mac, guid } = call;
  requireEdits(mac, "unsend");
  readCall({ partIndex }, call);
  const row = selected(mac, guid);
  if (row.isFromMe) unsendRow(mac, row);
  return { message: "Message unsent!", data: messageShape(mac, selected(mac, guid)) };
}

/** Confirms nothing: an unknown chat gets the same answer. */
export function startTyping({ mac, guid }: Call): Answer {
  mac.requirePrivateApi();
  const chat = mac.chats.get(guid);
  if (chat) mac.phone(chat.address).showTyping(TYPING_SHOWS_MS);
  return { message: "Successfully started typing!" };
}

export function readChat({ mac, guid }: Call): Answer {
  mac.requirePrivateApi();
  const unread = mac.rows.all().filter((row) => row.chat.guid === guid && !row.isFromMe && row.dateRead === undefined);
  for (const row of unread) {
    mac.change(row.guid, { dateRead: mac.world.now() });
    mac.changeOnPhone(row.guid, { status: "read" });
  }
  if (mac.chats.get(guid)) void mac.watcher.post("chat-read-status-changed", { chatGuid: guid, read: true });
  return { message: "Successfully marked chat as read!" };
}

function requireEdits(mac: Mac, verb: string): void {
  mac.requirePrivateApi();
  if (mac.line.macos < FIRST_MACOS_WITH_EDITS)
    throw iMessageError(`You must be on macOS Ventura or newer to ${verb} messages`);
}

function selected(mac: Mac, guid: string): Row {
  const row = mac.rows.get(guid);
  if (!row) throw badRequest("Selected message does not exist!");
  return row;
}

function existingChat(mac: Mac, guid: string): MacChat {
  const chat = mac.chats.get(guid);
  if (!chat) throw iMessageError("Chat does not exist!");
  return chat;
}
