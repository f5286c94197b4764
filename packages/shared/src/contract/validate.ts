import * as v from "valibot";
import { errors } from "./errors.ts";
import { countCodePoints } from "./text.ts";

/** Parses outside input, or throws `invalid_request` naming the first field at fault. */
export function validate<S extends v.GenericSchema>(schema: S, input: unknown): v.InferOutput<S> {
  const result = v.safeParse(schema, input, { abortEarly: true, message: describe });
  if (result.success) return result.output;
  const { issue, path } = innermost(result.issues[0], []);
  // The cut may halve an emoji, and a refusal may have to be stored.
  throw errors.invalid(path.join(".").slice(0, 200).toWellFormed() || "body", issue.message);
}

/** A union reports every option's complaint. The one that matched the input's type is the one meant. */
function innermost(issue: v.GenericIssue, above: unknown[]): { issue: v.GenericIssue; path: unknown[] } {
  const path = [...above, ...(issue.path ?? []).map((step) => step.key)];
  const meant = issue.issues?.find((inner) => inner.path || inner.kind === "validation" || inner.issues?.some(isDeep));
  return meant ? innermost(meant, path) : { issue, path };
}

const isDeep = (issue: v.GenericIssue) => issue.path !== undefined || issue.kind === "validation";

/** Completes "`field` …" without repeating the value, which may be long or secret. */
function describe(issue: v.GenericIssue): string {
  if (issue.expected === "never") return "is not a known field";
  if (issue.input === undefined) return "is required";
  const requirement = String(issue.requirement);
  const unit = typeof issue.input === "string" ? "character" : "item";
  const units = requirement === "1" ? unit : `${unit}s`;
  switch (issue.type) {
    case "min_length":
      return `must have at least ${requirement} ${units}`;
    case "max_length":
      return `must have at most ${requirement} ${units}`;
    case "min_value":
      return `must be at least ${requirement}`;
    case "max_value":
      return `must be at most ${requirement}`;
    case "integer":
      return "must be a whole number";
    case "picklist":
    case "variant":
    case "literal":
      return `must be ${describeChoices(issue.expected)}`;
    default:
      return issue.kind === "schema" ? `must be ${describeType(issue.expected)}` : "is not valid";
  }
}

/** A variant's options can be lists themselves, and can overlap. */
function describeChoices(expected: string | null): string {
  const choices = [...new Set((expected ?? "").split(" | ").map((choice) => choice.replace(/^\(+|\)+$/g, "")))];
  return `${choices.length > 1 ? "one of " : ""}${choices.join(", ")}`;
}

function describeType(expected: string | null): string {
  const names = (expected ?? "").toLowerCase().match(/\w+/g) ?? [];
  return [...new Set(names)].map((name) => `${/^[aeiou]/.test(name) ? "an" : "a"} ${name}`).join(" or ");
}

/** An object that refuses unknown fields. Valibot alone would take an array for one. */
export function fields<E extends v.ObjectEntries>(entries: E) {
  const schema = v.strictObject(entries);
  return v.lazy((input) => (Array.isArray(input) ? v.never("must be an object") : schema)) as v.GenericSchema<
    v.InferInput<typeof schema>,
    v.InferOutput<typeof schema>
  >;
}

/** A union that blames only the option that `isFirst` picks. Asked with no input, as for JSON Schema, it gives both. */
export function either<A extends v.GenericSchema, B extends v.GenericSchema>(
  isFirst: (input: unknown) => boolean,
  first: A,
  second: B,
) {
  return v.lazy((input) => (input === undefined ? v.union([first, second]) : isFirst(input) ? first : second));
}

/** An optional field, for which clients may also send `null`. */
export function maybe<S extends v.GenericSchema>(schema: S) {
  return v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value): v.InferOutput<S> | undefined => value ?? undefined),
    ),
  );
}

/** A string of at most `max` characters, counted as people count them: an emoji is one, not two. */
export function text(max: number) {
  return v.pipe(
    v.string(),
    v.check((value) => value.length <= max || countCodePoints(value) <= max, `must have at most ${max} characters`),
    v.metadata({ maxLength: max }),
  );
}

export const wholeNumber = (min: number, max: number) =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));

/** Like `text`, with something in it besides white space. */
export function filledText(max: number) {
  return v.pipe(text(max), v.regex(/\S/, "must not be empty"));
}

/** Tells the OpenAPI document what a `check` beside it enforces: one of these strings is given, and no other. */
export function exactlyOne<Input>(...names: string[]) {
  const oneOf = names.map((name) => ({ required: [name], properties: { [name]: { type: "string" } } }));
  return v.metadata<Input, Record<string, unknown>>({ allOf: [{ oneOf }] });
}
