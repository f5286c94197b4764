import type { Attachment, InboundMessage } from "../inbound.ts";
import { describeKind, inWords } from "../text/describe.ts";
import { listOf, maybeIdOf, othersOf, pruned, textOf } from "../untrusted.ts";
import type { VendorMedia, VendorMessage } from "./webhook.ts";

type Read = Pick<InboundMessage, "content" | "original">;

const MEDIA = ["image", "video", "audio", "document", "sticker"] as const;
const FILE_NOT_FETCHED = 131052;

// Fields that a message of ours has a place for. A file's `url` works only with the number's token.
const MODELLED = ["id", "type", "timestamp", "from", "from_user_id", "from_parent_user_id", "context", "referral"];
const MODELLED_DETAILS = ["body", "id", "url", "sha256", "mime_type", "caption", "filename", "voice"];

/** A message as text or a file. Whatever is neither becomes readable text, with its structure in `original`. */
export function readContent(message: VendorMessage): Read {
  const type = textOf(message.type) ?? "unknown";
  const details: unknown = message[type as keyof VendorMessage];
  const body = textOf(message.text?.body);
  const content = body ? ({ type: "text", text: body } as const) : readAttachment(type, details as VendorMedia);
  if (content) return { content, original: readContext(message, type, othersOf(details, MODELLED_DETAILS)) };

  const isStructure = details && typeof details === "object" && !Array.isArray(details);
  const structure = isStructure ? details : { value: details };
  return {
    content: { type: "text", text: describe(message) || describeKind(type, details) },
    original: { ...readContext(message, type), ...structure, type },
  };
}

/** Whatever has no place in a message's content. Most messages have none of it. */
function readContext(message: VendorMessage, kind: string, details?: object): Read["original"] {
  const { context, referral } = message;
  const others = [othersOf(message, [...MODELLED, kind]), othersOf(context, ["id", "from"]), details, referral];
  if (!others.some(Boolean)) return undefined;
  const isForward = context?.forwarded || context?.frequently_forwarded;
  const type = referral ? "referral" : isForward ? "forward" : context?.referred_product ? "product" : "message";
  return Object.assign({}, ...others, { type });
}

function readAttachment(type: string, media: VendorMedia | undefined): Attachment | undefined {
  const kind = MEDIA.find((it) => it === type);
  const reference = maybeIdOf(media?.id);
  if (!kind || !media || !reference) return undefined;
  return {
    type: "attachment",
    as: kind === "audio" && media.voice ? "voice" : kind,
    reference,
    key: maybeIdOf(media.sha256) ?? reference,
    caption: textOf(media.caption),
    filename: textOf(media.filename),
    // A voice note's is "audio/ogg; codecs=opus".
    mimeType: textOf(media.mime_type)?.split(";")[0],
  };
}

function describe(message: VendorMessage): string | undefined {
  const { type, location, contacts, order, system, button, interactive } = message;
  if (type === "unsupported") return describeUnsupported(message);
  if (type === "interactive") return describeAnswer(interactive);
  const join = (items: unknown[], separator = ", ") => items.filter(Boolean).join(separator);
  if (location) {
    const [place, point] = [join([location.name, location.address]), `${location.latitude}, ${location.longitude}`];
    return place ? `Place: ${place} (${point})` : `Location: ${point}`;
  }
  if (order) {
    const items = listOf(order.product_items).map(
      (item) => `- ${item?.quantity} × ${item?.product_retailer_id} at ${item?.item_price} ${item?.currency}`,
    );
    return join(["Order:", ...items, order.text], "\n");
  }
  const cards = listOf(contacts).map((card) => {
    const ways = [...listOf(card?.phones).map((it) => it?.phone), ...listOf(card?.emails).map((it) => it?.email)];
    return `Contact: ${join([card?.name?.formatted_name, ...ways])}`;
  });
  return join(cards, "\n") || textOf(system?.body ?? button?.text);
}

function describeUnsupported({ unsupported, errors }: VendorMessage): string {
  if (listOf(errors)[0]?.code === FILE_NOT_FETCHED)
    return "Sent a file that WhatsApp could not pass on, as for its size.";
  const kind = textOf(unsupported?.type);
  return `Sent a kind of message${kind ? ` (${inWords(kind)})` : ""} that WhatsApp does not pass on to businesses.`;
}

function describeAnswer(answer: VendorMessage["interactive"]): string | undefined {
  const kind = textOf(answer?.type);
  const { button_reply, list_reply, nfm_reply, call_permission_reply } = answer ?? {};
  if (button_reply || list_reply) return textOf((button_reply ?? list_reply)?.title);
  if (nfm_reply) return ["Form answer:", ...readForm(nfm_reply.response_json)].join("\n- ");
  if (call_permission_reply) {
    return call_permission_reply.response === "accept" ? "Agreed to be called." : "Declined to be called.";
  }
  return kind ? describeKind(kind, answer) : "Gave an answer that WhatsApp did not pass on.";
}

/** A form names its own fields, so only Meta's token is left out. */
function readForm(json = ""): string[] {
  try {
    return Object.entries(othersOf(pruned(JSON.parse(json)), ["flow_token"]) ?? {}).map(
      ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
    );
  } catch {
    return [textOf(json) ?? ""];
  }
}
