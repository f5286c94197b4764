import { toJsonSchema, toJsonSchemaDefs } from "@valibot/to-json-schema";
import type * as v from "valibot";

/** The part of JSON Schema that the document uses. */
export interface JsonSchema {
  $ref?: string;
  type?: string;
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: boolean | JsonSchema;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  const?: unknown;
  enum?: unknown[];
  default?: unknown;
  format?: string;
  pattern?: string;
  [keyword: string]: unknown;
}

/** A request is described as clients may send it, and an answer as the service gives it. */
export type Direction = "request" | "answer";

const COMPONENTS = "#/components/schemas/";
export const refTo = (name: string): JsonSchema => ({ $ref: COMPONENTS + name });
export const nameOf = ({ $ref }: JsonSchema) => $ref?.slice(COMPONENTS.length);

/** The same schema, with `change` applied to each schema directly inside it. */
export function mapChildren(schema: JsonSchema, change: (child: JsonSchema) => JsonSchema): JsonSchema {
  const { properties, additionalProperties, items, anyOf, oneOf } = schema;
  return {
    ...schema,
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, field]) => [key, change(field)])),
    }),
    ...(typeof additionalProperties === "object" && { additionalProperties: change(additionalProperties) }),
    ...(items && { items: change(items) }),
    ...(anyOf && { anyOf: anyOf.map(change) }),
    ...(oneOf && { oneOf: oneOf.map(change) }),
  };
}

/** Converts `named` and `unnamed` in one pass. The result gives any of them in full, with references to the named. */
export function convertSchemas(named: Record<string, v.GenericSchema>, unnamed: v.GenericSchema[]) {
  const keys = new Map(unnamed.map((schema, index) => [schema, `unnamed${index}`]));
  for (const [name, schema] of Object.entries(named)) keys.set(schema, name);
  const converted = toJsonSchemaDefs(Object.fromEntries([...keys].map(([schema, key]) => [key, schema])), {
    target: "draft-2020-12",
    typeMode: "input",
    // A `check` says what it demands in a `metadata` beside it. Any other action without an equivalent throws.
    ignoreActions: ["check", "trim", "finite"],
    overrideRef: ({ referenceId }) => COMPONENTS + referenceId,
    overrideSchema({ valibotSchema: { type }, jsonSchema }) {
      return type === "loose_object" ? { ...jsonSchema, additionalProperties: true } : undefined;
    },
  }) as Record<string, JsonSchema>;

  function finish(schema: JsonSchema, direction: Direction): JsonSchema {
    const name = nameOf(schema);
    if (name && !(name in named)) {
      // The converter makes a definition of every `lazy`, though none of ours is recursive.
      const { $ref: _, ...beside } = schema;
      return finish({ ...converted[name], ...beside }, direction);
    }
    const result = mapChildren(schema, (child) => finish(child, direction));
    if (result.required?.length === 0) delete result.required;
    return direction === "answer" ? asGiven(result) : result;
  }

  const keyOf = (schema: v.GenericSchema) => keys.get(schema) ?? "";
  return {
    define: (schema: v.GenericSchema, direction: Direction) => finish(converted[keyOf(schema)] ?? {}, direction),
    use: (schema: v.GenericSchema, direction: Direction) => finish(refTo(keyOf(schema)), direction),
  };
}

/** Answers gain fields within a version, and leave out what a request may give as `null`. */
function asGiven(schema: JsonSchema): JsonSchema {
  if (schema.additionalProperties === false) delete schema.additionalProperties;
  return withoutNull(schema);
}

export function withoutNull(schema: JsonSchema): JsonSchema {
  const { anyOf, ...beside } = schema;
  return anyOf?.length === 2 && anyOf[1]?.type === "null" ? { ...anyOf[0], ...beside } : schema;
}

/** Each parameter of a query, by what its text stands for: a number, or a list if it may be repeated. */
export function convertQuery(query: v.GenericSchema): { name: string; required: boolean; schema: JsonSchema }[] {
  const { properties = {}, required = [] } = toJsonSchema(query, { errorMode: "ignore" }) as JsonSchema;
  return Object.entries(properties).map(([name, field]) => {
    const schema = field.anyOf?.find(({ type }) => type === "array") ?? field;
    if (schema.type === "integer" && schema.default !== undefined) schema.default = Number(schema.default);
    return { name, required: required.includes(name), schema };
  });
}
