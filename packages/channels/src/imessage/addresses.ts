import { storableText } from "@switchboard/shared/contract/text";
import { compactPhone, unwrap } from "../addresses.ts";
import type { Channel, Chat } from "../channel.ts";
import type { Person } from "../inbound.ts";

const PHONE = /^\+[1-9]\d{6,14}$/;
const EMAIL = /^[^\s@;"\\\p{Cc}]{1,64}@[^\s@;"\\\p{Cc}]{1,180}\.[\p{L}\d-]{2,24}$/u;

/** One spelling for each phone number and email address. What is neither, such as a short code, stays as it is. */
export function normalise(address: string): string {
  const bare = unwrap(storableText(address)).replace(/^(tel|sms|mailto|imessage):\s*/i, "");
  if (bare.includes("@")) return bare.toLowerCase();
  const phone = compactPhone(bare);
  return PHONE.test(phone) ? phone : bare;
}

export const addressOf = (handle: string) => (PHONE.test(handle) ? { handle, phone: handle } : { handle });

export function personAt(address: string, thread?: string): Person {
  const recipient = normalise(address);
  return { recipient, thread, displayName: undefined, address: addressOf(recipient) };
}

export const isGroupGuid = (guid: string) => guid.includes(";+;");

/** A group is addressed by its chat's guid, and never through a member. */
export function groupAt(guid: string, displayName: string | undefined): Person {
  return { recipient: guid, thread: guid, displayName, address: {}, isGroup: true };
}

export const readAddress: Channel["readAddress"] = (address) => {
  const person = personAt(address);
  if (PHONE.test(person.recipient) || EMAIL.test(person.recipient)) return person;
  return { problem: "must be a phone number with + and its country code, or an email address" };
};

/** Whom a direct chat is with. */
export const partnerOf = (chatGuid: string) => normalise(chatGuid.slice(chatGuid.indexOf(";-;") + 3));

/** The chat in which the person last wrote, or else the name that Messages would give it. */
export function chatGuidOf({ replyAddress, recipient, state }: Chat): string {
  if (isGroupGuid(recipient)) return recipient;
  return replyAddress ?? `${Number(state?.macos) >= 26 ? "any" : "iMessage"};-;${recipient}`;
}
