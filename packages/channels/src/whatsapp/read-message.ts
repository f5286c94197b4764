import type { Inbound, InboundTap, Person } from "../inbound.ts";
import { readChoice } from "../text/numbered.ts";
import { idOf, maybeIdOf, othersOf, textOf } from "../untrusted.ts";
import { personOf, phoneOf } from "./people.ts";
import { readContent } from "./read-content.ts";
import type { Call, Profile, VendorMessage } from "./webhook.ts";

export function readMessage(message: VendorMessage, profiles: Profile[], now: number): Inbound | undefined {
  if (message.group_id) return undefined;
  const renamed = readRenewal(message);
  if (renamed) return { kind: "renamed", person: renamed };

  const person = readPerson(message, profiles);
  const channelMessageId = idOf(message.id);
  if (message.reaction) {
    const emoji = textOf(message.reaction.emoji);
    const to = idOf(message.reaction.message_id);
    return { kind: "reaction", person, to, added: emoji ? [emoji] : [], removed: [], sole: channelMessageId };
  }

  if (message.revoke) return { kind: "unsend", person, of: idOf(message.revoke.original_message_id) };

  const writtenAt = timeOf(message.timestamp, now);
  if (message.edit) {
    const { original_message_id, message: version } = message.edit;
    const [editOf, replyTo] = [idOf(original_message_id), maybeIdOf(version.context?.id)];
    return { kind: "message", person, channelMessageId, ...readContent(version), editOf, replyTo, writtenAt };
  }
  const { content, original } = readContent(message);
  const replyTo = maybeIdOf(message.context?.id);
  const tap = readTap(message);
  if (tap && replyTo && content.type === "text") {
    return { kind: "tap", person, channelMessageId, ...tap, on: replyTo, writtenAt, otherwise: content };
  }
  const choice = message.type === "text" && content.type === "text" ? readChoice(content.text) : undefined;
  return { kind: "message", person, channelMessageId, content, original, replyTo, writtenAt, choice };
}

/** A call from a person becomes a message, since nothing here can answer it. The rest of its events say nothing new. */
export function readCall(call: Call, profiles: Profile[], now: number): Inbound | undefined {
  if (call.direction !== "USER_INITIATED" || call.event !== "connect") return undefined;
  return {
    kind: "message",
    person: readPerson(call, profiles),
    channelMessageId: idOf(call.id),
    content: { type: "text", text: "Tried to reach you with a WhatsApp voice call." },
    // Its session holds the person's network addresses, and is of use only to whoever answers.
    original: { ...othersOf(call, ["session", "from", "from_user_id", "to"]), type: "call" },
    writtenAt: timeOf(call.timestamp, now),
  };
}

/** Meta retries for days, and the window runs from when the person wrote. */
export function timeOf(timestamp: string | number | undefined, now: number): number {
  const claimed = Number(timestamp) * 1000;
  return claimed > 0 && claimed < now ? claimed : now;
}

function readTap({ interactive, button }: VendorMessage): Pick<InboundTap, "message" | "key"> | undefined {
  const id = textOf((interactive?.button_reply ?? interactive?.list_reply)?.id ?? button?.payload);
  const [, message, key] = /^(msg_\w+):(\d+)$/.exec(id ?? "") ?? [];
  return message && key ? { message, key } : undefined;
}

function readPerson(message: VendorMessage | Call, profiles: Profile[]): Person {
  const { from, from_user_id } = message;
  const matches = (it: Profile) => (from_user_id && it?.user_id === from_user_id) || (from && it?.wa_id === from);
  // A deletion acts only on a message of that very person, so it is safe to take the delivery's one contact for them.
  const sole =
    "revoke" in message && profiles.length === 1 && !from_user_id && !phoneOf(from) ? profiles[0] : undefined;
  const { user_id, wa_id, profile } = profiles.find(matches) ?? sole ?? {};
  const userId = maybeIdOf(from_user_id) ?? maybeIdOf(user_id);
  return personOf({ userId, phone: phoneOf(from) ?? phoneOf(wa_id), name: profile?.name, username: profile?.username });
}

/** A person who changes their number gets a new user id too. The notice may come from the old one or the new. */
function readRenewal({ system, from, from_user_id }: VendorMessage): Person | undefined {
  const previous = maybeIdOf(system?.previous_user_id);
  if (!system || !(previous || /user_changed_(user_id|number)|customer_changed_number/.test(system.type ?? ""))) {
    return undefined;
  }
  const sender = maybeIdOf(from_user_id);
  const userId = maybeIdOf(system.user_id) ?? (previous && sender !== previous ? sender : undefined);
  const phone = phoneOf(system.wa_id ?? system.new_wa_id);
  if (!userId && !phone) return undefined;
  const formerly = [previous, sender, phoneOf(from)].flatMap((it) => (it && it !== userId && it !== phone ? it : []));
  return { ...personOf({ userId, phone }), formerly };
}
