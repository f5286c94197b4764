import * as v from "valibot";
import type { FileKind } from "../files/samples.ts";
import { RequestError } from "../http/request-error.ts";
import { anyText, botReference, displayName, flag, groupId, messageId, onlyTrue, wholeNumber } from "./input.ts";

/** The most that Telegram lets a person send. */
export const MAX_FILE_BYTES = 2000 * 2 ** 20;

const FILE = "must be true, a base64 string or {data?, filename?, mime_type?, size?, duration?, emoji?}";
const OBJECT = "must be an object in Telegram's shape";

const base64 = v.pipe(
  v.string(FILE),
  v.check((text) => !/[^\w+/=\s-]/.test(text), "must be base64"),
);
const fileDetails = v.strictObject(
  {
    data: v.optional(base64),
    filename: v.optional(anyText),
    mime_type: v.optional(anyText),
    size: v.optional(wholeNumber(1, MAX_FILE_BYTES)),
    duration: v.optional(wholeNumber(0, 2 ** 31 - 1)),
    emoji: v.optional(anyText),
  },
  FILE,
);
const file = v.optional(
  v.pipe(
    v.unknown(),
    v.transform((given): unknown => (given === true ? {} : typeof given === "string" ? { data: given } : given)),
    fileDetails,
  ),
);

const shape = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.looseObject(entries, (issue) => (issue.input === undefined ? "is required" : OBJECT));
const location = shape({ latitude: v.number("must be a number"), longitude: v.number("must be a number") });

export const files = {
  photo: file,
  voice: file,
  document: file,
  video: file,
  audio: file,
  animation: file,
  sticker: file,
  video_note: file,
};

export const cards = {
  location: v.optional(location),
  contact: v.optional(shape({ phone_number: anyText, first_name: anyText })),
  poll: v.optional(shape({ question: anyText, options: v.array(shape({ text: anyText }), "must be a list") })),
  dice: v.optional(shape({ emoji: v.optional(anyText, "🎲"), value: v.optional(wholeNumber(1, 64), 1) })),
  venue: v.optional(shape({ location, title: anyText, address: anyText })),
  rich_message: v.optional(shape({ blocks: v.array(v.unknown(), "must be a list") })),
};

export const actions = {
  text: v.optional(anyText),
  block: flag,
  join: flag,
  new_topic: v.optional(displayName),
  tap: v.optional(anyText),
  reaction: v.optional(anyText),
  edit: v.optional(messageId),
  ...files,
  ...cards,
  update: v.optional(shape({})),
};

export const actionFields = {
  ...actions,
  bot: botReference,
  group: v.optional(groupId),
  topic: v.optional(messageId),
  anonymous: flag,
  is_bot: flag,
  name: v.optional(displayName),
  username: v.optional(v.pipe(anyText, v.regex(/^\w{1,32}$/, 'must be 1 to 32 letters, digits or "_"'))),
  reply_to: v.optional(messageId),
  message: v.optional(messageId),
  entities: v.optional(v.array(v.unknown(), "must be a list")),
  caption: v.optional(anyText),
  external_reply: v.optional(shape({})),
  live: onlyTrue,
  album: v.optional(v.pipe(v.union([v.string(), v.number()], "must be a string"), v.transform(String))),
};

export type ActionBody = v.InferOutput<v.ObjectSchema<typeof actionFields, undefined>>;
export type FileDetails = v.InferOutput<typeof fileDetails>;

export const isFile = (action: string): action is FileKind => action in files;

/** Which of these actions the body holds. Beside "edit", "text" is the new text and no action. */
export function soleAction(body: object, names: string[]): string {
  const [action, ...others] = names.filter((name) => name in body && !(name === "text" && "edit" in body));
  if (action === undefined || others.length > 0) {
    throw new RequestError(400, `Give exactly one of: ${names.join(", ")}.`);
  }
  return action;
}
