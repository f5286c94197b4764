import type { Chat, Message, User } from "@grammyjs/types";
import { storableText } from "@switchboard/shared/contract/text";
import { ANY_BOT, type Inbound, type Person, type Topic } from "../inbound.ts";
import { listOf, textOf } from "../untrusted.ts";
import { wholeNumber } from "./ids.ts";

// Where an update happened, who did it, and whom it is for.

/** What Telegram itself writes into a group. None of it is talk. */
const GROUP_NOTICE =
  /^(new_chat_|delete_chat_photo|\w+_chat_created|pinned_message|video_chat_|boost_added|chat_(background|owner)_|message_auto_delete|giveaway_c|checklist_tasks_)/;

/** A channel's posts are no conversation. */
export const isChat = ({ type }: Chat) => ["private", "group", "supergroup"].includes(type);

/** With `onBehalf`, the user is a stand-in: an anonymous admin writes as the group, and a channel as itself. */
export function placeOf(chat: Chat, user: User | undefined, onBehalf?: Chat): { person: Person; author?: Person } {
  if (onBehalf && chat.type !== "private") {
    return { person: readGroup(chat), author: readGroup(onBehalf) };
  }
  if (!user) throw new TypeError("An update names nobody");
  return chat.type === "private" ? { person: readPerson(user) } : { person: readGroup(chat), author: readPerson(user) };
}

function readGroup({ id, title, username }: Chat): Person {
  const address = { username: textOf(username) };
  return { recipient: wholeNumber(id), displayName: textOf(title), address, isGroup: true, hasAliases: true };
}

function readPerson(user: User): Person {
  const id = wholeNumber(user.id);
  return {
    // A private chat's id is its user's.
    recipient: id,
    displayName: [textOf(user.first_name), textOf(user.last_name)].filter(Boolean).join(" ") || undefined,
    address: { user_id: id, username: textOf(user.username) },
    isBot: user.is_bot === true || undefined,
  };
}

/** A chain of replies has a `message_thread_id` too, and is no topic. A forum's General topic is the chat itself. */
export function readTopic(message: Message): Topic | undefined {
  const { is_topic_message, message_thread_id, forum_topic_created, forum_topic_edited, reply_to_message } = message;
  if (!is_topic_message || message_thread_id === undefined) return undefined;
  const named = forum_topic_created ?? forum_topic_edited ?? reply_to_message?.forum_topic_created;
  return { id: wholeNumber(message_thread_id), title: textOf(named?.name) };
}

/** Gives nothing for what somebody wrote. */
export function readNotice(message: Message): Inbound | undefined {
  const { chat, migrate_to_chat_id: to, migrate_from_chat_id: from, new_chat_members, left_chat_member } = message;
  const fields = Object.keys(message);
  if (fields.some((name) => name.includes("forum_topic_"))) {
    const isNamed = message.forum_topic_created || message.forum_topic_edited?.name;
    // The bot can make a topic too, so the writer says nothing of whose chat it is.
    const person = chat.type === "private" ? readPerson({ ...chat, is_bot: false }) : readGroup(chat);
    return { kind: "changed", person, topic: isNamed ? readTopic(message) : undefined };
  }
  if (chat.type === "private") return undefined;
  const person = readGroup(chat);
  if (to || from) {
    const names = { recipient: wholeNumber(to ?? chat.id), formerly: [wholeNumber(from ?? chat.id)] };
    return { kind: "renamed", person: { ...person, ...names } };
  }
  if (new_chat_members || left_chat_member) {
    const people = (users: User[]) => users.filter((user) => !user.is_bot).map(readPerson);
    const left = left_chat_member ? [readPerson(left_chat_member)] : [];
    return { kind: "members", person, joined: people(listOf(new_chat_members)), left };
  }
  return fields.some((name) => GROUP_NOTICE.test(name)) ? { kind: "changed", person } : undefined;
}

export function readAddressees(message: Message, quoted: Pick<Message, "from"> | undefined): string[] {
  // What somebody passes on was not written to anyone here.
  const entities = message.forward_origin ? [] : listOf(message.entities ?? message.caption_entities);
  const text = message.text ?? message.caption ?? "";
  const named = entities.flatMap((entity) => {
    const written = storableText(text.slice(entity.offset, entity.offset + entity.length));
    if (entity.type === "mention") return written.slice(1);
    if (entity.type === "text_mention") return wholeNumber(entity.user.id);
    return entity.type === "bot_command" ? (written.split("@")[1] ?? (entity.offset === 0 ? ANY_BOT : [])) : [];
  });
  return quoted?.from ? [...named, wholeNumber(quoted.from.id)] : named;
}
