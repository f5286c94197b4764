import type { Content, SwitchboardEvent } from "@switchboard/client";

/** In quotes, so that a person's words cannot pass for the rest of the line. */
export const quote = (text: string) => JSON.stringify(text);

const words = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(" ");
const quoteAny = (text: string | undefined) => text && quote(text);

export function describeContent(content: Content): string {
  switch (content.type) {
    case "text":
      return quote(content.text);
    case "media":
      return words(`[${content.kind ?? "file"}]`, content.file_id, quoteAny(content.caption ?? content.filename));
    case "voice":
      return words("[voice]", content.file_id, quoteAny(content.transcript));
    case "buttons":
      return words(quote(content.text), ...content.buttons.map(({ label }) => `[${quote(label)}]`));
    case "button_reply":
      return `[tap ${quote(content.button_id)}] ${quote(content.label)}`;
    case "reaction":
      return `[reaction] ${quote(content.emoji)} on ${content.message}`;
    case "template":
      return `[template] ${content.name} (${content.language})`;
    case "file_blocked":
      return words("[blocked file]", quoteAny(content.filename), content.reason);
  }
}

interface Refused {
  type: string;
  message: string;
  hint: string;
  channel_code?: string;
}

export const describeRefusal = ({ type, channel_code, message }: Refused) =>
  `${message} (${channel_code ? `${type}: ${channel_code}` : type})`;

function describeData({ data }: SwitchboardEvent): string | undefined {
  if ("emoji" in data) return `${quote(data.emoji)} on ${data.message}`;
  if ("message" in data) {
    const { content, error, erased } = data.message;
    return words(erased ? "[erased]" : describeContent(content), error && describeRefusal(error));
  }
  if ("contact" in data) return words(data.contact.id, quoteAny(data.contact.display_name), `via ${data.via}`);
  if ("sender" in data) return `${data.sender.id} ${data.previous_status} -> ${data.sender.status}: ${data.reason}`;
  if ("template" in data) return `${data.template.name} ${data.template.status}`;
  return undefined;
}

/** The local time of day. */
export const timeOfDay = (time: string | number = Date.now()) => new Date(time).toTimeString().slice(0, 8);

/** An event in one line. */
export function describeEvent(event: SwitchboardEvent): string {
  return words(
    timeOfDay(event.created_at),
    event.id,
    event.type.padEnd(20),
    event.conversation?.id,
    describeData(event),
  );
}
