import type { ChannelName } from "@switchboard/shared/contract/resources";
import { readTyping } from "./imessage/hooks.ts";
import { forgetInChange } from "./whatsapp/forget.ts";

/** Gives a stored payload of `hooks.split` without the person at these addresses, or nothing if it held only them. */
type Forget = (payload: string, addresses: string[]) => string | undefined;

export const FORGET_PERSON: Record<ChannelName, Forget> = {
  // Telegram is polled, so nothing of it is stored unread.
  telegram: (payload) => payload,
  imessage: (payload, addresses) =>
    readTyping([payload]).some(({ person }) => addresses.includes(person.recipient)) ? undefined : payload,
  whatsapp: forgetInChange,
};
