import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import type { OpenApi } from "../document.ts";
import type { JsonSchema } from "../json-schema.ts";
import { parametersOf } from "./examples.ts";
import { GUIDES } from "./manual.ts";
import { type Entry, entriesOf, schemaOf } from "./reference.ts";

/** One text with all that a coding agent needs: the guides in full, and a line for each route. */
export function llmsText(document: OpenApi, manual: Map<string, string>): string {
  const [{ url }] = document.servers;
  const routes = entriesOf(document).filter(({ path }) => path);
  const parts = [
    "# Switchboard",
    `> One HTTP API through which an AI agent holds two-way conversations with people on ${Object.values(CHANNEL_NAMES).join(", ")}.`,
    `This service is at ${url}. You can get a key yourself, with no account: begin at "A first conversation". ` +
      "The one step that needs a person is opening the sender's link, so show it to your user. Keep the key, " +
      `since a new one is a new app that nobody has joined. Exact schemas are at ${url}/openapi.json.`,
    "An agent is a loop of two calls: `POST /v1/turns/claim` gives all that one person has written, and " +
      "`POST /v1/turns/{id}/answer` replies to it. It needs no cursor, queue, lock or public address.",
    `If you speak MCP, the same key opens a server at ${url}/mcp (Streamable HTTP): see ${url}/docs/mcp.`,
    ...GUIDES.map((href) => manual.get(href)?.trim().replace(/^#+ /gm, "#$&")),
    "## Routes",
    routes.map((entry) => routeLine(document, entry)).join("\n"),
  ];
  return `${parts.join("\n\n").replaceAll("](/", () => `](${url}/`)}\n`;
}

function routeLine(document: OpenApi, { method, path, operation }: Entry): string {
  const query = parametersOf(document, operation).filter((parameter) => parameter.in === "query");
  const body = fieldNames(schemaOf(operation.requestBody?.content));
  return [
    `- \`${method} ${path}\`: ${operation.description}`,
    query.length > 0 ? ` Query: ${query.map(({ name }) => name).join(", ")}.` : "",
    body && ` Body: ${body}.`,
  ].join("");
}

function fieldNames({ properties = {}, required = [], oneOf }: JsonSchema = {}): string {
  if (oneOf) return fieldNames(oneOf[0]);
  return Object.keys(properties)
    .map((name) => (required.includes(name) ? name : `${name}?`))
    .join(", ");
}
