import * as v from "valibot";
import { ContentInput } from "./content.ts";
import { idSchema } from "./ids.ts";
import { Instant } from "./instant.ts";
import { MAX_REPLY_PIECES } from "./limits.ts";
import { Author, Control } from "./resources.ts";
import { countCodePoints } from "./text.ts";
import { either, exactlyOne, fields, filledText, maybe, text } from "./validate.ts";

const MAX_PAIRS = 20;
const TOO_MANY_PAIRS = `must have at most ${MAX_PAIRS} pairs`;

const MAX_KEY_LENGTH = 40;
const PairValue = text(500);

/** What the OpenAPI document shows, and what refuses anything but an object. */
const describedPairs = v.pipe(
  v.record(v.string(), PairValue),
  v.maxEntries(MAX_PAIRS),
  v.metadata({ propertyNames: { minLength: 1, maxLength: MAX_KEY_LENGTH } }),
);

// Read as a map, since a record drops `constructor`, `prototype` and `__proto__`. `fromEntries` makes them plain keys.
const pairs = v.pipe(
  v.unknown(),
  v.transform((input) => new Map(Object.entries(input as object))),
  v.map(v.string(), PairValue),
  v.check(
    (map) => [...map.keys()].every((key) => key !== "" && countCodePoints(key) <= MAX_KEY_LENGTH),
    `must have keys of 1 to ${MAX_KEY_LENGTH} characters`,
  ),
  v.transform((map) => Object.fromEntries(map)),
);

export const Metadata = v.lazy((input) => {
  if (Array.isArray(input)) return v.never("must be an object");
  if (typeof input !== "object" || !input) return describedPairs;
  // Before the values are read, which for a full body of them takes a second.
  return Object.keys(input).length > MAX_PAIRS ? v.never(TOO_MANY_PAIRS) : pairs;
}) as v.GenericSchema<Record<string, string>>;

const Fallback = either((input) => input === "auto", v.literal("auto"), ContentInput);

/** A message's id. In a reply or a turn, `true` stands for the message that it answers, and `false` for none. */
const IfLatest = either((input) => typeof input !== "boolean", idSchema("msg"), v.boolean());

/** What every way of sending takes. */
export const sendFields = {
  content: ContentInput,
  fallback: maybe(Fallback),
  reply_to: maybe(idSchema("msg")),
  metadata: maybe(Metadata),
  on_unknown: maybe(v.picklist(["fail", "resend"])),
  if_latest: maybe(IfLatest),
  send_at: maybe(Instant),
  expires_at: maybe(Instant),
  author: maybe(Author),
  author_name: maybe(filledText(80)),
  then_control: maybe(Control),
  turn: maybe(idSchema("turn")),
  ends_turn: maybe(v.boolean()),
};

export const Send = fields(sendFields);
export type Send = v.InferOutput<typeof Send>;

export type Edit = Pick<Send, "content" | "fallback">;

// Typed clients write `null` for the fields of the form that they do not mean.
const notInMove = v.optional(v.null("needs a request of its own: `send_at` alone moves a message"));

const Edit = fields({ content: sendFields.content, fallback: sendFields.fallback, send_at: v.optional(v.null()) });
const Move = fields({ send_at: Instant, content: notInMove, fallback: notInMove });

/** A message is edited or moved, never both at once. */
export const EditOrMove = either((input) => (input as { send_at?: unknown } | null)?.send_at == null, Edit, Move);

/** Who a start goes to. */
export const startFields = {
  sender: idSchema("snd"),
  to: v.pipe(
    fields({ contact: maybe(idSchema("ct")), address: maybe(filledText(320)) }),
    v.check(({ contact, address }) => !contact !== !address, "must have either `contact` or `address`"),
    exactlyOne("contact", "address"),
  ),
};

const Pieces = v.pipe(v.array(ContentInput), v.maxLength(MAX_REPLY_PIECES));

/** A reply, and what may stand beside it. */
export const replyFields = {
  reply: either(Array.isArray, Pieces, ContentInput),
  fallback: sendFields.fallback,
  on_unknown: sendFields.on_unknown,
  author: sendFields.author,
  then_control: sendFields.then_control,
  if_latest: sendFields.if_latest,
  send_at: sendFields.send_at,
  expires_at: sendFields.expires_at,
};

/** A webhook's answer. It may hold other fields of the agent's own. */
export const WebhookReply = v.object({ ...replyFields, turn: sendFields.turn, ends_turn: sendFields.ends_turn });

/** The sends that a reply asks for. `answered` gives what `if_latest: true` stands for. */
export function sendsOfReply(
  { reply = [], if_latest: latest, then_control, ...options }: Partial<v.InferOutput<typeof WebhookReply>>,
  answered: () => Send["if_latest"],
): Send[] {
  const if_latest = latest === true ? answered() : latest;
  const pieces = Array.isArray(reply) ? reply : [reply];
  // On an earlier piece, `then_control` would stop the rest.
  return pieces.map((content, index) => {
    return { content, ...options, if_latest, then_control: index === pieces.length - 1 ? then_control : undefined };
  });
}
