import type { Attachment, InboundMessage } from "../inbound.ts";
import { listOf, maybeIdOf, textOf } from "../untrusted.ts";
import type { VendorMedia, VendorMessage } from "./webhook.ts";

type Read = Pick<InboundMessage, "content" | "original">;

const MEDIA = ["image", "video", "audio", "document", "sticker"] as const;

/** A message as text or a file. Whatever is neither becomes readable text, with its structure in `original`. */
export function readContent(message: VendorMessage): Read {
  const type = textOf(message.type) ?? "unknown";
  const details: unknown = message[type as keyof VendorMessage];
  const body = textOf(message.text?.body);
  const content = body ? ({ type: "text", text: body } as const) : readAttachment(type, details as VendorMedia);
  if (content) return { content, original: readContext(message) };

  const isStructure = details && typeof details === "object" && !Array.isArray(details);
  const structure = isStructure ? details : { value: details };
  return {
    content: { type: "text", text: describe(message) || `[${type.replaceAll("_", " ")}]` },
    original: { ...readContext(message), ...structure, errors: message.errors, type },
  };
}

/** What changes a message's meaning and has no place in its content. */
function readContext({ context, referral }: VendorMessage): Read["original"] {
  if (referral) return { ...referral, type: "referral" };
  return context?.forwarded || context?.frequently_forwarded ? { ...context, type: "forward" } : undefined;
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

function describe({ location, contacts, order, system, button, interactive }: VendorMessage): string | undefined {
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
  const chosen = interactive?.button_reply ?? interactive?.list_reply;
  return join(cards, "\n") || textOf(system?.body ?? button?.text ?? chosen?.title);
}
