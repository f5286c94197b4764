import * as v from "valibot";
import { RequestError } from "../http/request-error.ts";
import { findBot, sandboxBot } from "../world/bots.ts";
import { findGroup } from "../world/groups.ts";
import type { Bot } from "../world/model.ts";
import type { World } from "../world/world.ts";

/** Also as digits in a string, which is how paths and queries carry numbers. */
export function wholeNumber(min: number, max: number) {
  const message = `must be a whole number from ${min} to ${max}`;
  return v.pipe(
    v.union([v.number(), v.pipe(v.string(), v.regex(/^\d+$/, message))], message),
    v.transform(Number),
    v.check((value) => Number.isInteger(value) && value >= min && value <= max, message),
  );
}

export function oneOf<const Options extends readonly string[]>(options: Options) {
  return v.picklist(options, `must be one of ${options.join(", ")}`);
}

export const userId = wholeNumber(1, 2 ** 52 - 1);
export const groupId = v.pipe(
  v.union([v.number(), v.string()], "must be a group's id"),
  v.transform(Number),
  v.check((id) => Number.isSafeInteger(id) && id < 0, "must be a group's id, which is negative"),
);
export const flag = v.optional(v.boolean("must be true or false"));
export const onlyTrue = v.optional(v.literal(true, "must be true"));
export const messageId = wholeNumber(0, 2 ** 31 - 1);
export const anyText = v.pipe(
  v.string("must be a string"),
  v.check((text) => text.isWellFormed(), "must not contain half of a surrogate pair"),
);
export const displayName = v.pipe(anyText, v.trim(), v.regex(/^.{1,64}$/u, "must be 1 to 64 characters on one line"));
export const botReference = v.optional(v.union([v.string(), v.number()], "must be a bot's username, id or token"));

/** Reads a JSON object whatever the content type says, since `curl -d` calls everything a form. Null means absent. */
export function readBody<Entries extends v.ObjectEntries>(entries: Entries, body: unknown) {
  const json = Buffer.isBuffer(body) ? body.toString().trim() : "";
  let parsed: unknown;
  try {
    parsed = JSON.parse(json || "{}");
  } catch (error) {
    throw new RequestError(400, `The body must be JSON: ${(error as Error).message}.`);
  }
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) {
    throw new RequestError(400, "The body must be a JSON object.");
  }
  return readFields(entries, Object.fromEntries(Object.entries(parsed).filter(([, value]) => value !== null)));
}

export function readFields<Entries extends v.ObjectEntries>(entries: Entries, input: unknown) {
  const explainKey = (issue: v.StrictObjectIssue) =>
    issue.expected === "never"
      ? `is not a known field; the fields are ${Object.keys(entries).join(", ")}`
      : "is required";
  const result = v.safeParse(v.strictObject(entries, explainKey), input);
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw new RequestError(400, `"${v.getDotPath(issue)}" ${issue.message}.`);
}

export function chosenBot(world: World, reference: string | number | undefined): Bot {
  const bot = reference === undefined || reference === "" ? sandboxBot(world) : findBot(world, String(reference));
  if (!bot) throw new RequestError(404, "No bot has that username, id or token; GET /bots lists them.");
  return bot;
}

export function chosenGroup(world: World, id: number) {
  const found = findGroup(world, id);
  if (!found) throw new RequestError(404, "No group has that id; GET /groups lists them.");
  return found;
}
