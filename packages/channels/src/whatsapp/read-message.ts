import type { Inbound, InboundTap, Person } from "../inbound.ts";
import { readChoice } from "../text/numbered.ts";
import { idOf, maybeIdOf, textOf } from "../untrusted.ts";
import { personOf, phoneOf } from "./people.ts";
import { readContent } from "./read-content.ts";
import type { Profile, VendorMessage } from "./webhook.ts";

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

  // Meta retries for days, and the window runs from when the person wrote.
  const claimed = Number(message.timestamp) * 1000;
  const writtenAt = claimed > 0 && claimed < now ? claimed : now;
  const { content, original } = readContent(message);
  const replyTo = maybeIdOf(message.context?.id);
  const tap = readTap(message);
  if (tap && replyTo && content.type === "text") {
    return { kind: "tap", person, channelMessageId, ...tap, on: replyTo, writtenAt, otherwise: content };
  }
  const choice = message.type === "text" && content.type === "text" ? readChoice(content.text) : undefined;
  return { kind: "message", person, channelMessageId, content, original, replyTo, writtenAt, choice };
}

function readTap({ interactive, button }: VendorMessage): Pick<InboundTap, "message" | "key"> | undefined {
  const id = textOf((interactive?.button_reply ?? interactive?.list_reply)?.id ?? button?.payload);
  const [, message, key] = /^(msg_\w+):(\d+)$/.exec(id ?? "") ?? [];
  return message && key ? { message, key } : undefined;
}

function readPerson({ from, from_user_id }: VendorMessage, profiles: Profile[]): Person {
  const matches = (it: Profile) => (from_user_id && it?.user_id === from_user_id) || (from && it?.wa_id === from);
  const { user_id, wa_id, profile } = profiles.find(matches) ?? {};
  const userId = maybeIdOf(from_user_id) ?? maybeIdOf(user_id);
  return personOf({ userId, phone: phoneOf(from) ?? phoneOf(wa_id), name: profile?.name, username: profile?.username });
}

/** A person who changes their number gets a new user id too. The notice comes from the old ones. */
function readRenewal({ system, from, from_user_id }: VendorMessage): Person | undefined {
  if (!system || !/user_changed_(user_id|number)|customer_changed_number/.test(system.type ?? "")) return undefined;
  const [userId, phone] = [maybeIdOf(system.user_id), phoneOf(system.wa_id ?? system.new_wa_id)];
  const named = /from ([A-Z]{2}\.\w{1,132}) to/.exec(system.body ?? "")?.[1];
  const formerly = [maybeIdOf(from_user_id), named, phoneOf(from)].find((it) => it && it !== (userId ?? phone));
  return formerly && (userId || phone) ? { ...personOf({ userId, phone }), formerly } : undefined;
}
