import type { ChatMessage, InboxRow } from "@switchboard/shared/contract/admin";
import type { Content } from "@switchboard/shared/contract/content";
import type { Contact } from "@switchboard/shared/contract/resources";
import { withoutMarkup } from "./markdown.tsx";

const AUTHOR_NAMES = { agent: "Agent", human: "Staff", system: "System" };

const KIND_NAMES = { image: "Picture", video: "Video", audio: "Audio", document: "Document", sticker: "Sticker" };

export function addressOf({ address }: Contact): string | undefined {
  return address.username ? `@${address.username}` : (address.phone ?? address.handle ?? address.user_id);
}

export const nameOf = (contact: Contact) =>
  contact.display_name?.trim() ||
  addressOf(contact) ||
  (contact.kind === "group" ? "Unnamed group" : "Unknown contact");

/** Who wrote an outgoing message. */
export const authorOf = ({ author = "agent", author_name }: ChatMessage) => author_name ?? AUTHOR_NAMES[author];

/** A thread is named after its chat too. */
export const titleOf = ({ contact, conversation }: Pick<InboxRow, "contact" | "conversation">) =>
  conversation.parent ? `${nameOf(contact)} › ${conversation.title ?? "Thread"}` : nameOf(contact);

/** Any content in one line, for lists and quotes. */
export function previewOf(content: Content): string {
  switch (content.type) {
    case "text":
    case "buttons":
      return content.format === "markdown" ? withoutMarkup(content.text) : content.text;
    case "media":
      return [content.kind ? KIND_NAMES[content.kind] : "File", content.caption || content.filename]
        .filter(Boolean)
        .join(": ");
    case "voice":
      return content.transcript ? `Voice note: ${content.transcript}` : "Voice note";
    case "reaction":
      return content.emoji ? `Reacted ${content.emoji}` : "Removed a reaction";
    case "template":
      return `Template: ${content.name}`;
    case "button_reply":
      return `Tapped “${content.label}”`;
    case "file_blocked":
      return content.filename ? `Blocked file: ${content.filename}` : "Blocked file";
  }
}

export function sizeOf(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 1024 ** 2).toFixed(1)} MB`;
}

export const inWords = (code: string) => code.replaceAll("_", " ");

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });

export const clockOf = (at: string) => CLOCK.format(new Date(at));
export const dayOf = (at: string) => DAY.format(new Date(at));
