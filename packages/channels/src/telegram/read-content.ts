import type { Message, MessageEntity } from "@grammyjs/types";
import { storableText } from "@switchboard/shared/contract/text";
import type { Attachment, InboundMessage } from "../inbound.ts";
import { describeKind } from "../text/describe.ts";
import { amountOf, idOf, maybeIdOf, othersOf, pruned, textOf } from "../untrusted.ts";
import { LIMITS } from "./limits.ts";
import { flattenBlocks } from "./read-rich-message.ts";

type Read = Pick<InboundMessage, "content" | "original">;

/** Fields that say something about a message rather than being its content. */
const ENVELOPE =
  /^(message_|direct_messages_|sender_|forward_|reply_|business_|is_|has_|link_preview|effect_id|edit_date|external_reply|quote|via_bot|media_group_id|author_signature|paid_star_count|show_caption|caption|entities$|from$|date$|chat$)/;

/** Fields that a message of ours has a place for, or that `readContext` gives in a form of its own. */
const MODELLED = [
  ..."message_id from chat date edit_date reply_to_message media_group_id text entities caption caption_entities".split(
    " ",
  ),
  ..."message_thread_id is_topic_message sender_chat".split(" "),
  ..."photo animation video video_note voice audio sticker document quote".split(" "),
];

/** A message as text or a file. Whatever is neither becomes readable text, with its structure in `original`. */
export function readContent(message: Message): Read {
  if (typeof message.text === "string") {
    return {
      content: { type: "text", text: withLinks(message.text, message.entities) },
      original: readContext(message),
    };
  }
  const caption = message.caption ? withLinks(message.caption, message.caption_entities) : undefined;
  const attachment = readAttachment(message);
  if (attachment) return { content: { ...attachment, caption }, original: readContext(message) };

  // A venue also sets `location`.
  const type = message.venue ? "venue" : (Object.keys(message).find((key) => !ENVELOPE.test(key)) ?? "unknown");
  const details = withoutMessages(message[type as keyof Message]);
  const structure = details && typeof details === "object" && !Array.isArray(details) ? details : { value: details };
  const text = [describe(message) || describeKind(type, details), caption].filter(Boolean).join("\n");
  const context = readContext(message, message.venue ? [type, "location"] : [type]);
  return pruned({ content: { type: "text", text }, original: { ...context, ...structure, type } });
}

/** Whatever has no place in a message's content. Most messages have none of it. */
function readContext(message: Message, read: string[] = []): Read["original"] {
  const { forward_origin, external_reply, quote, sticker } = message;
  const entities = message.entities ?? message.caption_entities;
  const isMarked = entities?.some(({ type }) => type === "strikethrough" || type === "spoiler");
  const others = withoutMessages(othersOf(message, [...MODELLED, ...read])) as object | undefined;
  const kinds = { forward: forward_origin, quote, external_reply, sticker, formatted_text: isMarked, message: others };
  const [type] = Object.entries(kinds).find(([, given]) => given) ?? [];
  if (!type) return undefined;
  const formatting = isMarked ? { text: message.text ?? message.caption, entities } : {};
  return pruned({ ...others, type, quote: quote?.text, emoji: sticker?.emoji, ...formatting });
}

/** A pin and its like embed a whole earlier message, which on a shared bot may be another app's. */
function withoutMessages(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutMessages);
  if (value === null || typeof value !== "object") return value;
  if ("message_id" in value && "date" in value && !("type" in value)) return { message_id: value.message_id };
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutMessages(item)]));
}

/** The address behind a label is only in the entities, so it is written out after the label. */
function withLinks(text: string, entities: MessageEntity[] | undefined): string {
  const links = entities?.flatMap((it) => (it.type === "text_link" ? { ...it, end: it.offset + it.length } : [])) ?? [];
  let result = "";
  let copied = 0;
  for (const { offset, end, url } of links.sort((a, b) => a.end - b.end)) {
    if (text.slice(offset, end) === url) continue;
    result += `${text.slice(copied, end)} (${url})`;
    copied = end;
  }
  return storableText(result + text.slice(copied));
}

interface TelegramFile {
  file_id: string;
  file_unique_id: string;
  file_size?: number;
  file_name?: string;
  mime_type?: string;
  duration?: number;
}

function readAttachment(message: Message): Attachment | undefined {
  const bySize = (message.photo ?? message.live_photo?.photo)?.toSorted(
    (a, b) => b.width * b.height - a.width * a.height,
  );
  const photo = bySize?.find(({ file_size = 0 }) => file_size <= LIMITS.inbound_file_bytes) ?? bySize?.[0];
  // An animation also sets `document`, so it comes first.
  const candidates: [Attachment["as"], TelegramFile | undefined][] = [
    ["image", photo],
    ["video", message.animation ?? message.video ?? message.video_note ?? message.live_photo],
    ["voice", message.voice],
    ["audio", message.audio],
    ["sticker", message.sticker],
    ["document", message.document],
  ];
  const [as, file] = candidates.find(([, candidate]) => candidate) ?? [];
  if (!as || !file) return undefined;
  return {
    type: "attachment",
    as,
    reference: idOf(file.file_id),
    key: maybeIdOf(file.file_unique_id) ?? idOf(file.file_id),
    filename: textOf(file.file_name),
    mimeType: textOf(file.mime_type),
    sizeBytes: amountOf(file.file_size),
    durationSeconds: amountOf(file.duration),
  };
}

function describe({ venue, location, contact, poll, dice, checklist, rich_message }: Message): string | undefined {
  const list = (items: { text: string }[]) => items.map(({ text }) => `\n- ${text}`).join("");
  if (venue) return `Place: ${venue.title}, ${venue.address} (${venue.location.latitude}, ${venue.location.longitude})`;
  if (location) return `Location: ${location.latitude}, ${location.longitude}`;
  if (contact)
    return `Contact: ${[contact.first_name, contact.last_name].filter(Boolean).join(" ")}, ${contact.phone_number}`;
  if (poll) return `Poll: ${poll.question}${list(poll.options)}`;
  if (checklist) return `Checklist: ${checklist.title}${list(checklist.tasks)}`;
  if (dice) return `${dice.emoji} ${dice.value}`;
  return rich_message && flattenBlocks(rich_message.blocks);
}
