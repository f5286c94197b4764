import * as v from "valibot";

export const USER_ID = /^[A-Z]{2}\.[A-Za-z0-9]{1,128}$/;
export const PHONE = /^\+[1-9]\d{6,14}$/;

/** The phone as its owner writes it, also from its `wa_id` form. */
export function usualPhone(typed: string): string {
  return `+${typed.replace(/[\s()+.-]/g, "")}`
    .replace(/^\+55(\d\d)([6-9]\d{7})$/, "+55$19$2")
    .replace(/^\+521(\d{10})$/, "+52$1")
    .replace(/^\+549(\d{10})$/, "+54$1");
}

/** WhatsApp still knows Brazilian mobiles without their ninth digit, Mexican ones with a 1, and Argentine ones with a 9. */
export function waIdOf(phone: string): string {
  return phone
    .replace(/^\+55(\d\d)9([6-9]\d{7})$/, "+55$1$2")
    .replace(/^\+52(\d{10})$/, "+521$1")
    .replace(/^\+54(\d{10})$/, "+549$1")
    .slice(1);
}

export const personAddress = v.pipe(
  v.string(),
  v.transform((typed) => (USER_ID.test(typed) ? typed : usualPhone(typed))),
  v.check(
    (address) => USER_ID.test(address) || PHONE.test(address),
    "must be a phone like +15555550100 or a user id like US.111",
  ),
);
