import { messageView } from "../script/views.ts";
import type { PhoneMessage } from "./chat.ts";

export function phoneMessageView(message: PhoneMessage, host: string) {
  return {
    ...messageView(message, host),
    raw: message.raw,
    author: message.from === "bot" ? undefined : message.writer,
    pings: message.from === "bot" ? message.mentions : undefined,
    vendor_id: message.vendor_id,
    status: message.status,
  };
}

export function detailedPhoneView(message: PhoneMessage, host: string) {
  const { keyboard, reactions } = message;
  return {
    ...phoneMessageView(message, host),
    button_rows: keyboard?.map((row) => row.length),
    reactions: reactions?.person || reactions?.bot ? reactions : undefined,
  };
}
