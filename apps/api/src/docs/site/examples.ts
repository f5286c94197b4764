import { API_VERSION } from "@switchboard/shared/contract/limits";
import { type OpenApi, type Operation, type Parameter, resolve } from "../document.ts";
import { type JsonSchema, withoutNull } from "../json-schema.ts";

const ULID = "01JB2X4N6Q8R9S0T1V2W3X4Y5Z";

/** By field name. Optional fields are left out of an example unless it would be empty without them. */
const SAMPLES: Record<string, unknown> = {
  content: "Hello!",
  text: "Hello!",
  reply: "Hello!",
  name: "pizza_bot",
  display_name: "Pizza bot",
  language: "en",
  to: { address: "123456789" },
  metadata: { order: "1042" },
  components: [{ type: "body", text: "Your order has shipped." }],
  url: "https://agent.example.com/hook",
  link: "https://t.me/pizza_bot",
  bot_token: "123456:ABC-DEF",
  key: "fk_test_…",
  secret: "whsec_…",
  claim_token: "fct_…",
  last4: "x7Qa",
  plan: "free",
  api_version: API_VERSION,
  sandbox_join_code: "brave-otter-123",
  overlap_seconds: 3600,
  duration_ms: 42,
};

/** A small value that fits a schema. Of an enum it takes a value in `prefer`, or else the first. */
export function exampleOf(document: OpenApi, given: JsonSchema, prefer: unknown[] = [], name = ""): unknown {
  const schema = resolve<JsonSchema>(document, withoutNull(given));
  const { type, properties = {}, items } = schema;
  const [option] = schema.oneOf ?? schema.anyOf ?? [];
  if (option) return exampleOf(document, option, prefer, name);
  if (schema.const !== undefined) return schema.const;
  if (schema.enum) return schema.enum.find((value) => prefer.includes(value)) ?? schema.enum[0];
  const sample = SAMPLES[name];
  if (items && sample !== undefined && !Array.isArray(sample) && typeof sample === "object") return [sample];
  if (sample !== undefined && (typeof sample === "object") === (type === "object" || type === "array")) return sample;
  if (items) return [exampleOf(document, items, prefer)];
  if (type === "object") {
    const shown = schema.required ?? Object.keys(properties).slice(0, 1);
    return Object.fromEntries(shown.map((key) => [key, exampleOf(document, properties[key] ?? {}, prefer, key)]));
  }
  if (type === "boolean") return false;
  if (type !== "string") return 1;
  if (schema.format === "date-time") return "2026-11-01T09:30:00.000Z";
  const prefix = idPrefix(schema);
  return prefix ? prefix + ULID : "…";
}

export const idPrefix = ({ pattern = "" }: JsonSchema) => /^\^([a-z]+_)\[/.exec(pattern)?.[1];

export function curlFor(document: OpenApi, method: string, path: string, operation: Operation): string {
  const [[mediaType, media] = []] = Object.entries(operation.requestBody?.content ?? {});
  const body = media ? Object.entries(exampleOf(document, media.schema) as object) : [];
  const data =
    mediaType === "application/json"
      ? [`-d '${JSON.stringify(Object.fromEntries(body), null, 2).replaceAll("\n", "\n  ")}'`]
      : body.map(([name]) => `-F ${name}=@FILE`);
  return [
    `curl ${method === "GET" ? "" : `-X ${method} `}${document.servers[0].url}${path.replace("{id}", "$ID")}`,
    ...(operation.security ? [] : ['-H "Authorization: Bearer $KEY"']),
    ...(mediaType === "text/plain" ? ["-T -"] : body.length > 0 ? data : []),
  ].join(" \\\n  ");
}

export const parametersOf = (document: OpenApi, { parameters = [] }: Operation) =>
  parameters.map((parameter) => resolve<Parameter>(document, parameter));
