import { compactPhone, unwrap } from "../addresses.ts";
import type { Person } from "../inbound.ts";
import { textOf } from "../untrusted.ts";

const USER_ID = /^[A-Z]{2}\.[A-Za-z0-9.]{1,132}$/;

/** Meta writes a phone number as bare digits, and takes one without `+` for a local one. */
export function phoneOf(written: unknown): string | undefined {
  const digits = typeof written === "string" && /^\+?([1-9]\d{5,17})$/.exec(written.replace(/[ ().-]/g, ""))?.[1];
  return digits ? `+${digits}` : undefined;
}

/** WhatsApp still knows older Brazilian mobiles without their ninth digit, Mexican ones with a 1, and Argentine ones with a 9. */
const RESPELLINGS: [RegExp, string][] = [
  [/^(\+55\d\d)9([6-9]\d{7})$/, "$1$2"],
  [/^(\+55\d\d)([6-9]\d{7})$/, "$19$2"],
  [/^\+521(\d{10})$/, "+52$1"],
  [/^\+52(\d{10})$/, "+521$1"],
  [/^\+549(\d{10})$/, "+54$1"],
  [/^\+54(\d{10})$/, "+549$1"],
];

function spellingsOf(phone: string): string[] | undefined {
  const rule = RESPELLINGS.find(([pattern]) => pattern.test(phone));
  return rule && [phone.replace(...rule)];
}

interface Known {
  userId?: string;
  phone?: string;
  name?: string;
  username?: string;
}

/** A person goes by their user id, since one with a username may show no phone. */
export function personOf({ userId, phone, name, username }: Known): Person {
  const recipient = userId || phone;
  if (typeof recipient !== "string") throw new TypeError("A person has neither user id nor phone");
  return {
    recipient,
    hasAliases: true,
    alias: phone,
    spellings: phone ? spellingsOf(phone) : undefined,
    thread: phone,
    displayName: textOf(name),
    address: { user_id: userId || undefined, phone, username: textOf(username) },
  };
}

export function readAddress(address: string): Person | { problem: string } {
  const written = unwrap(address);
  if (USER_ID.test(written)) return personOf({ userId: written });
  const number = compactPhone(written.replace(/^(whatsapp|tel):/i, ""));
  const phone = phoneOf(number);
  // Ten bare digits are far more often a national number than an international one, as are more with separators.
  const isInternational = number.startsWith("+") || /^(\w+:\s*)?\d{11,}$/.test(written);
  if (phone && isInternational && /^\+\d{7,15}$/.test(phone)) return personOf({ phone });
  return { problem: "must be a phone number with its country code, like +15555550100, or a WhatsApp user id" };
}

/** A user id in `to` can be accepted and then vanish. */
export const addressee = (address: string) => (address.startsWith("+") ? { to: address } : { recipient: address });
