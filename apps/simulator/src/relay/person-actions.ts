import { RequestError } from "../http/request-error.ts";
import { ownMessage } from "../phones/action-route.ts";
import type { PhoneMessage } from "../phones/chat.ts";
import { editRow, markDelivered, markFailed, markRead, unsendRow } from "./changes.ts";
import type { Mac } from "./mac.ts";
import { GROUP, type Row } from "./model.ts";
import { GROUP_CHANGES, type LineAction } from "./person-fields.ts";
import { write } from "./person-writing.ts";
import { notifiedShape } from "./shapes.ts";
import { showTapback, tapbackRow } from "./tapbacks.ts";

type Act = (mac: Mac, action: LineAction) => object;

const rowOf = (mac: Mac, message: PhoneMessage) => mac.rows.get(message.vendor_id) as Row;

function react(mac: Mac, { person, body, target }: LineAction) {
  const message = target();
  const isRemoval = body.reaction === "";
  const emoji = body.reaction || message.reactions?.person;
  if (emoji !== undefined) {
    const row = mac.insert({
      ...tapbackRow(rowOf(mac, message), emoji, isRemoval),
      handle: person.address,
      isFromMe: false,
    });
    showTapback(mac, rowOf(mac, message), "person", emoji, isRemoval);
    void mac.watcher.notice(row.guid);
  }
  return { message: message.id, reaction: body.reaction };
}

function read(mac: Mac, { chat }: LineAction) {
  const unread = chat.messages().filter(({ status }) => status === "sent" || status === "delivered");
  const rows = unread.map((message) => rowOf(mac, message));
  for (const row of rows) if (row.chat.service !== "SMS") markRead(mac, row);
  return { read: true };
}

function typing(mac: Mac, { chat, body }: LineAction) {
  const guid = mac.chatGuid(chat.address, body.service ?? "iMessage");
  if (mac.hasPrivateApi && !body.group) void mac.watcher.post("typing-indicator", { display: body.typing, guid });
  return { typing: body.typing };
}

function edit(mac: Mac, action: LineAction) {
  const message = ownMessage(action, "edit");
  const text = (action.body.text ?? action.body.caption)?.trim();
  if (!text) throw new RequestError(400, '"edit" needs the new "text".');
  if (!editRow(mac, rowOf(mac, message), text)) {
    throw new RequestError(400, "Only the text of an iMessage can be edited, for 15 minutes.");
  }
  return ownMessage(action, "edit");
}

function unsend(mac: Mac, action: LineAction) {
  const message = ownMessage(action, "unsend");
  if (!unsendRow(mac, rowOf(mac, message)))
    throw new RequestError(400, "Only an iMessage can be unsent, for 2 minutes.");
  return { unsent: message.id };
}

function settle(mac: Mac, { action, body, target }: LineAction) {
  const message = target();
  if (message.from !== "bot") throw new RequestError(400, `"${action}" is for a message that the line sent.`);
  if (body.error !== undefined) markFailed(mac, rowOf(mac, message), body.error);
  else if (message.status === "sent") void markDelivered(mac, rowOf(mac, message));
  return { message: message.id, status: target().status };
}

function changeGroup(mac: Mac, { person, body: { group_change = "group-name-change", title } }: LineAction) {
  const group = mac.openChat(GROUP);
  if (title) mac.chats.set(group.guid, { ...group, title });
  if (group_change === "participant-added") mac.members.set(person.address, person.address);
  else if (group_change !== "group-name-change") mac.members.delete(person.address);
  const groupChange = GROUP_CHANGES[group_change];
  const row = mac.insert({ chat: group, handle: person.address, isFromMe: false, groupChange });
  void mac.watcher.notice(row.guid);
  void mac.watcher.post(group_change, notifiedShape(mac, row));
  return { group_change };
}

function addUnreadable(mac: Mac, { chat, body: { unreadable_rows = 0 } }: LineAction) {
  const row = { chat: mac.openChat(chat.address), handle: chat.address, isFromMe: false, isUnreadable: true };
  for (let added = 0; added < unreadable_rows; added++) mac.insert(row);
  return { unreadable_rows };
}

const ACTS: Record<string, Act> = {
  reaction: react,
  read,
  typing,
  edit,
  unsend,
  deliver: settle,
  error: settle,
  group_change: changeGroup,
  unreadable_rows: addUnreadable,
};

export async function act(mac: Mac, action: LineAction): Promise<object> {
  if (action.person.address === GROUP) throw new RequestError(400, 'A person writes to the group with "group": true.');
  return (ACTS[action.action] ?? write)(mac, action);
}
