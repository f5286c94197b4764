import type * as v from "valibot";
import { convertQuery, convertSchemas, type JsonSchema, mapChildren, withoutNull } from "../docs/json-schema.ts";
import type { Shape } from "./tool.ts";

// A model reads every schema in every conversation, so these say less than `/openapi.json` does.

/** What the schema of an argument cannot say, or in `fallback`'s case would say a second time. */
const NOTES: Record<string, JsonSchema> = {
  content: { description: "A string is plain text. A button has a label and either id or url." },
  fallback: {
    description: 'If the channel cannot show `content`: "auto" adapts it, or give other content.',
    anyOf: [{ type: "string" }, { type: "object" }],
  },
  reply: {
    description: "A string is plain text. Also takes a content object as in a send, or a list of up to 10.",
    anyOf: [
      { type: "string" },
      { type: "object" },
      { type: "array", items: { anyOf: [{ type: "string" }, { type: "object" }] } },
    ],
  },
  turn: { description: "The turn that this belongs to, from next_turn." },
  reply_to: { description: "A message to quote." },
  author: { description: "Omit it for your own words." },
  then_control: { description: "human hands over to staff once sent; you then cannot send." },
  on_unknown: { description: "If the channel's answer is lost. resend risks a duplicate." },
  to: { description: "Either contact, or address: a phone number, handle or Telegram user id." },
  wait: { description: "Seconds to wait while there is nothing to give." },
};

function shorten(schema: JsonSchema): JsonSchema {
  const { pattern, allOf: _, propertyNames: __, oneOf, ...rest } = mapChildren(withoutNull(schema), shorten);
  const idPrefix = pattern?.match(/^\^[a-z]+_/)?.[0];
  // More model providers take `anyOf` than `oneOf`, and these options exclude each other anyway.
  const options = oneOf ?? rest.anyOf;
  const anyOf = options?.flatMap((option) => option.anyOf ?? [option]);
  return { ...rest, ...(idPrefix && { pattern: `${idPrefix}.+$` }), ...(anyOf && { anyOf }) };
}

function annotate(fields: [name: string, schema: JsonSchema][]): Shape["properties"] {
  return Object.fromEntries(fields.map(([name, schema]) => [name, { ...shorten(schema), ...NOTES[name] }]));
}

export function bodyShape(body: v.GenericSchema): Shape {
  const { properties = {}, required } = convertSchemas({}, [body]).define(body, "request");
  return { properties: annotate(Object.entries(properties)), required };
}

export function queryShape(query: v.GenericSchema | undefined): Shape {
  const parameters = query ? convertQuery(query) : [];
  return {
    properties: annotate(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  };
}

/** An answer's own fields with their types, and nothing deeper. */
export function outline(answer: v.GenericSchema): Shape {
  const { properties = {} } = convertSchemas({}, [answer]).define(answer, "answer");
  const brief = ({ type, enum: values, oneOf }: JsonSchema): JsonSchema => ({
    type: type ?? (oneOf && "object"),
    ...(values && { enum: values }),
  });
  return { properties: Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, brief(field)])) };
}
