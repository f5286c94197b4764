import type { Message, Update, User } from "@grammyjs/types";
import { storableText } from "@switchboard/shared/contract/text";
import type { Inbound, Person, Received } from "../channel.ts";

export const ALLOWED_UPDATES = ["message", "my_chat_member"];

export function readUpdates(updates: Update[], cursor: string | null): Received {
  const received: Received = { kind: "received", inbound: [], cursor, ignored: 0, unreadable: 0 };
  for (const update of updates) {
    // The last one plus 1, not the highest ever: after a quiet week, ids restart at random.
    if (Number.isSafeInteger(update?.update_id)) received.cursor = String(update.update_id + 1);
    try {
      const inbound = readUpdate(update);
      if (inbound) received.inbound.push(inbound);
      else received.ignored++;
    } catch {
      received.unreadable++;
    }
  }
  return received;
}

function readUpdate({ message, my_chat_member: member }: Update): Inbound | undefined {
  if (message?.chat.type === "private") return readMessage(message, message.from);
  if (member?.chat.type === "private") {
    return {
      kind: member.new_chat_member.status === "kicked" ? "blocked" : "unblocked",
      person: readPerson(member.from),
    };
  }
  return undefined;
}

function readMessage(message: Message, from: User): Inbound {
  const text = storableText(message.text ?? describeOther(message));
  return {
    kind: "message",
    person: readPerson(from),
    channelMessageId: wholeNumber(message.message_id),
    content: { type: "text", text },
    replyTo: message.reply_to_message && wholeNumber(message.reply_to_message.message_id),
    linkPayload: /^\/start\s+([\w-]{1,64})\s*$/.exec(text)?.[1],
  };
}

function describeOther(message: Message): string {
  return ["[A message that is not text]", message.caption].filter(Boolean).join(" ");
}

function readPerson(user: User): Person {
  const id = wholeNumber(user.id);
  return {
    // A private chat's id is its user's.
    recipient: id,
    displayName: storableText([user.first_name, user.last_name].filter(Boolean).join(" ")) || undefined,
    address: { user_id: id, username: user.username && storableText(user.username) },
  };
}

function wholeNumber(value: number): string {
  if (!Number.isSafeInteger(value)) throw new TypeError("An id is not a whole number");
  return String(value);
}
