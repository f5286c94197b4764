import { isDeepStrictEqual } from "node:util";
import type { OpenApi } from "../../apps/api/src/docs/document.ts";
import type { JsonSchema } from "../../apps/api/src/docs/json-schema.ts";

/** Who writes the value: a client may go on sending what it sent, and must go on finding what it read. */
export type Direction = "input" | "output";
export type Schema = JsonSchema | boolean | undefined;

/** One choice of a schema: no reference, union or enum at its top. `name` is the component that it came from. */
interface Shape {
  name?: string;
  schema: JsonSchema;
}

const NOTES = ["description", "title", "examples", "deprecated", "discriminator"];
const STRUCTURE = ["type", "const", "properties", "required", "items", "additionalProperties", "propertyNames"];

function merge(a: Shape, b: Shape): Shape {
  const properties = { ...a.schema.properties, ...b.schema.properties };
  const required = [...(a.schema.required ?? []), ...(b.schema.required ?? [])];
  return { name: b.name ?? a.name, schema: { ...a.schema, ...b.schema, properties, required } };
}

function shapesOf(document: OpenApi, schema: Schema): Shape[] {
  if (typeof schema !== "object") return schema === false ? [] : [{ schema: {} }];
  const { $ref, allOf = [], anyOf, oneOf, enum: values, type, ...rest } = schema;
  const factors = (allOf as Schema[]).map((part) => shapesOf(document, part));
  if (type) factors.push([type].flat().map((one) => ({ schema: { type: one } })));
  if (values) factors.push(values.map((value) => ({ schema: { const: value } })));
  for (const union of [anyOf, oneOf]) if (union) factors.push(union.flatMap((part) => shapesOf(document, part)));
  if ($ref) {
    const name = $ref.replace(/.*\//, "");
    factors.push(
      shapesOf(document, document.components.schemas[name] ?? false).map((shape) => ({
        ...shape,
        name: shape.name ?? name,
      })),
    );
  }
  return factors.reduce((all, next) => all.flatMap((a) => next.map((b) => merge(a, b))), [{ schema: rest }]);
}

const typeOf = (schema: JsonSchema) => String(schema.type ?? ("const" in schema ? typeof schema.const : "anything"));
const holds = (wide: JsonSchema, narrow: JsonSchema) =>
  ["anything", typeOf(narrow)].includes(typeOf(wide)) || (typeOf(wide) === "number" && typeOf(narrow) === "integer");

/** The constant fields that tell an object from the others of its union. */
const tagsOf = ({ properties = {} }: JsonSchema) =>
  Object.entries(properties).flatMap(([key, field]) =>
    typeof field === "object" && "const" in field ? [{ key, value: field.const }] : [],
  );

function labelOf(schema: JsonSchema): string {
  if ("const" in schema) return JSON.stringify(schema.const);
  return [typeOf(schema), ...tagsOf(schema).map(({ key, value }) => `${key}=${value}`)].join(" ");
}

function succeeds(before: JsonSchema, after: JsonSchema, direction: Direction): boolean {
  if (!(direction === "input" ? holds(after, before) : holds(before, after))) return false;
  if ("const" in after && after.const !== before.const) return false;
  return tagsOf(before).every((old) => tagsOf(after).every(({ key, value }) => key !== old.key || value === old.value));
}

/** Any rule that is not known to be harmless counts, so that a keyword new to the document is not overlooked. */
function isStricter(rule: string, before: unknown, after: unknown, direction: Direction): boolean {
  if (isDeepStrictEqual(before, after)) return false;
  const isBound = /^(exclusive)?(min|max)/i.test(rule);
  if (direction === "output") return !isBound && before !== undefined;
  if (rule === "default") return before !== undefined;
  if (after === undefined) return false;
  if (!isBound || before === undefined) return true;
  return /max/i.test(rule) ? Number(after) < Number(before) : Number(after) > Number(before);
}

/** Gives a function that lists how a schema of the document `next` breaks clients of one in `previous`. */
export function schemaComparer(previous: OpenApi, next: OpenApi) {
  const compared = new Map<string, string[]>();

  function compare(at: string, before: Schema, after: Schema, direction: Direction): string[] {
    const key = JSON.stringify([at, before, after, direction]);
    if (!compared.has(key)) {
      // A schema that holds itself finds this entry.
      compared.set(key, []);
      compared.set(key, [...new Set(compareChoices(at, shapesOf(previous, before), shapesOf(next, after), direction))]);
    }
    return compared.get(key) ?? [];
  }

  function* compareChoices(at: string, olds: Shape[], news: Shape[], direction: Direction) {
    for (const { name, schema } of olds) {
      const [closest] = news
        .filter((shape) => succeeds(schema, shape.schema, direction))
        .map((shape) => [...compareShapes(name ?? at, schema, shape.schema, direction)])
        .sort((a, b) => a.length - b.length);
      yield* closest ?? [`${at}: no longer ${direction === "input" ? "takes" : "gives"} ${labelOf(schema)}`];
    }
    if (direction === "input") return;
    // A client can pass over a new value, such as a new channel, but not another JSON type.
    for (const { schema } of news) {
      if (!olds.some((old) => holds(old.schema, schema))) yield `${at}: may now give ${typeOf(schema)}`;
    }
  }

  function* compareShapes(at: string, before: JsonSchema, after: JsonSchema, direction: Direction) {
    const isInput = direction === "input";
    for (const [key, field] of Object.entries(before.properties ?? {})) {
      const successor = after.properties?.[key];
      yield* successor ? compare(`${at}.${key}`, field, successor, direction) : [`${at}.${key}: removed`];
    }
    const [more, fewer] = isInput ? [after, before] : [before, after];
    for (const key of more.required ?? []) {
      if (fewer.required?.includes(key)) continue;
      if (isInput) yield `${at}.${key}: now required`;
      else if (after.properties?.[key]) yield `${at}.${key}: may now be absent`;
    }
    for (const part of ["items", "additionalProperties", "propertyNames"] as const) {
      const [old, successor] = [before[part], after[part]] as Schema[];
      if (isInput ? old !== successor : typeof old === "object") {
        yield* compare(`${at}[${part}]`, old, successor, direction);
      }
    }
    const [oldRules, newRules] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    for (const rule of new Set([...oldRules.keys(), ...newRules.keys()])) {
      if (NOTES.includes(rule) || STRUCTURE.includes(rule)) continue;
      if (isStricter(rule, oldRules.get(rule), newRules.get(rule), direction)) {
        yield `${at}: ${rule} is now ${JSON.stringify(newRules.get(rule)) ?? "unset"}`;
      }
    }
  }

  return compare;
}
