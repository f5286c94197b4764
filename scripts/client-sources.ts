import { type Operation, resolve } from "../apps/api/src/docs/document.ts";
import type { JsonSchema } from "../apps/api/src/docs/json-schema.ts";
import { buildOpenApi } from "../apps/api/src/docs/openapi.ts";
import { ROUTES } from "../apps/api/src/routes.ts";
import { format, ROOT } from "./format.ts";

const HEADER = "// Made from the OpenAPI document by `npm run generate -w @switchboard/client`. Do not edit.\n\n";
/** Names that would hide a global, or the turn that a handler gets. */
const RENAMED: Record<string, string> = { Error: "ErrorObject", Event: "SwitchboardEvent", Turn: "TurnObject" };

type Schema = JsonSchema | boolean | undefined;

const comment = (text?: string) => (text ? `/** ${text.replaceAll("*/", "*\\/").replace(/\s+/g, " ")} */\n` : "");
const nameOf = (name: string) => RENAMED[name] ?? name;

function typeOf(schema: Schema): string {
  if (typeof schema !== "object") return "unknown";
  if (schema.$ref) return nameOf(schema.$ref.replace(/.*\//, ""));
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  const choices = schema.oneOf ?? schema.anyOf;
  if (choices) return [...new Set(choices.map(typeOf))].join(" | ");
  if (schema.type === "array") return `(${typeOf(schema.items as Schema)})[]`;
  if (schema.type === "object") return objectOf(schema);
  return schema.type === "integer" ? "number" : [schema.type ?? "unknown"].flat().join(" | ");
}

function objectOf({ properties, required, additionalProperties }: JsonSchema): string {
  const fields = Object.entries(properties ?? {}).map(([name, field]) => {
    const note = comment((field as JsonSchema).description);
    return `${note}${JSON.stringify(name)}${required?.includes(name) ? "" : "?"}: ${typeOf(field)};\n`;
  });
  if (fields.length === 0) return `Record<string, ${properties ? "never" : typeOf(additionalProperties)}>`;
  return `{\n${fields.join("")}${additionalProperties ? "[field: string]: unknown;\n" : ""}}`;
}

function declare(name: string, schema: JsonSchema): string {
  const type = typeOf(schema);
  const isInterface = schema.type === "object" && type.startsWith("{");
  return `${comment(schema.description)}export ${isInterface ? `interface ${name} ${type}` : `type ${name} = ${type};`}\n`;
}

/** The SDK's generated files: their text by their absolute path. */
export function clientSources(): Record<string, string> {
  const document = buildOpenApi("http://127.0.0.1:8080");
  const types = Object.entries(document.components.schemas).map(([name, schema]) => declare(nameOf(name), schema));
  const shapes: string[] = [];
  const routes: string[] = [];

  function partsOf({ parameters = [], requestBody, responses }: Operation) {
    const query = parameters.map((it) => resolve(document, it)).filter((it) => it.in === "query");
    const properties = Object.fromEntries(query.map((it) => [it.name, { description: it.description, ...it.schema }]));
    const required = query.filter((it) => it.required).map((it) => it.name);
    const [, success] = Object.entries(responses).find(([status]) => status < "300") ?? [];
    return {
      Query: query.length > 0 ? ({ type: "object", properties, required } as JsonSchema) : undefined,
      Body: requestBody?.content["application/json"]?.schema,
      Answer: success && resolve(document, success).content?.["application/json"]?.schema,
    };
  }

  for (const [path, methods] of Object.entries(document.paths)) {
    // Vendors call the hooks, and the stream is no request.
    if (path.startsWith("/hooks/") || path === "/v1/stream") continue;
    for (const [method, operation] of Object.entries(methods)) {
      const id = operation.operationId;
      const parts = Object.entries(partsOf(operation)).map(([part, schema]) => {
        if (!schema || schema.$ref) return `${part.toLowerCase()}: ${schema ? typeOf(schema) : "never"}`;
        const name = id.replace(/^./, (first) => first.toUpperCase()) + part;
        types.push(declare(name, schema));
        return `${part.toLowerCase()}: ${name}`;
      });
      shapes.push(`${comment(operation.summary)}${id}: { ${parts.join("; ")} };\n`);
      const keyless = operation.security?.length === 0 || undefined;
      const secret = ROUTES.some((route) => route.name === id && route.secret) || undefined;
      routes.push(`${id}: ${JSON.stringify({ method: method.toUpperCase(), path, keyless, secret })},\n`);
    }
  }

  const sources = {
    "types.ts": `${types.join("\n")}\nexport interface Operations {\n${shapes.join("")}}\n`,
    "routes.ts": `import type { Operations } from "./types.ts";

      export const API_VERSION = "${document.info.version}";

      /** A \`secret\` route's answer is shown once. */
      export const ROUTES: Record<keyof Operations, { method: string; path: string; keyless?: true; secret?: true }> = {
      ${routes.join("")}};`,
  };
  return Object.fromEntries(
    Object.entries(sources).map(([name, text]) => {
      const path = `${ROOT}packages/client/src/generated/${name}`;
      return [path, format(path, HEADER + text)];
    }),
  );
}
