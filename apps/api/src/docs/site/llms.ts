import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import type { OpenApi } from "../document.ts";
import type { JsonSchema } from "../json-schema.ts";
import { parametersOf } from "./examples.ts";
import type { Section } from "./manual.ts";
import { type Entry, entriesOf, schemaOf } from "./reference.ts";

function introduction(url: string): string[] {
  return [
    "# Switchboard",
    `> One HTTP API through which an AI agent holds two-way conversations with people on ${Object.values(CHANNEL_NAMES).join(", ")}.`,
    `This service is at ${url}. You can get a key yourself, with no account: \`curl -X POST ${url}/v1/sandbox/keys\`. ` +
      "The one step that needs a person is opening the sender's link, so show it to your user. Keep the key, since a new one is a new app that nobody has joined. " +
      "It reaches one person with a few dozen messages, until your user claims the app. If the link leads to the simulator, its origin is the simulator's address.",
    "An agent is a loop of two calls: `POST /v1/turns/claim` gives all that one person has written, and " +
      "`POST /v1/turns/{id}/answer` replies to it. It needs no cursor, queue, lock or public address. Read Agents first.",
    `For TypeScript, the SDK \`@switchboard/client\` is on no registry: download ${url}/sdk.tgz and \`npm install\` that file. Set \`SWITCHBOARD_URL=${url}\` and \`SWITCHBOARD_KEY\`. ` +
      `If you speak MCP, the same key opens a server at ${url}/mcp.`,
  ];
}

/** A page's markdown, with links that lead to the other pages' markdown. */
export const withFullLinks = (text: string, url: string) =>
  text.replace(
    /\]\((\/[^)#\s]*)/g,
    (_, path) => `](${url}${path}${/^\/docs\/(?!reference)[\w-]+$/.test(path) ? ".md" : ""}`,
  );

/** The short index, in the form of llmstxt.org. What an agent's developer can do without is under "Optional". */
export function llmsIndex({ servers: [{ url }] }: OpenApi, sections: Section[]): string {
  const lists = sections.flatMap(({ name, pages }) => [
    `## ${name === "Operating" ? "Optional" : name}`,
    pages.map(({ href, title, covers }) => `- [${title}](${href}): ${covers}`).join("\n"),
  ]);
  const whole =
    "## Everything\n\n- [The whole manual](/llms-full.txt): Every page and route in one file\n- [OpenAPI](/openapi.json): The exact schemas";
  return `${withFullLinks([...introduction(url), ...lists.slice(0, -2), whole, ...lists.slice(-2)].join("\n\n"), url)}\n`;
}

/** Every page in full, and a line for each route. */
export function llmsFull(document: OpenApi, sections: Section[], manual: Map<string, string>): string {
  const [{ url }] = document.servers;
  const pages = sections.flatMap(({ pages }) =>
    pages.map(({ href }) => manual.get(href)?.trim().replace(/^#+ /gm, "#$&")),
  );
  const routes = entriesOf(document)
    .filter(({ path }) => path)
    .map((entry) => routeLine(document, entry));
  return `${withFullLinks([...introduction(url), ...pages, "## Routes", routes.join("\n")].join("\n\n"), url)}\n`;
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
