import type { Page } from "@switchboard/core/paging/pages";
import { errors } from "@switchboard/shared/contract/errors";
import type { Sender } from "@switchboard/shared/contract/resources";
import { ERROR_STATUS, ErrorObject } from "@switchboard/shared/contract/service-error";
import { fields, maybe, text, validate } from "@switchboard/shared/contract/validate";
import { readManual, splitErrors } from "../docs/site/manual.ts";
import { callRoute, fromRoute, noteIfCut } from "./routes.ts";
import { bodyShape } from "./schemas.ts";
import type { Tool } from "./tool.ts";

const ErrorName = fields({ type: ErrorObject.entries.type, channel_code: maybe(text(100)) });

const errorPages = new Map<string, Map<string, string>>();

/** The page that a `doc_url` opens, with its table cut to one `channel_code` if that is given. */
function explain(baseUrl: string, type: string, code: string | undefined): string {
  if (!errorPages.has(baseUrl)) errorPages.set(baseUrl, splitErrors(readManual(baseUrl).get("/docs/errors") ?? ""));
  const lines = (errorPages.get(baseUrl)?.get(`/docs/errors/${type}`) ?? "").split("\n");
  const isRow = (line: string) => line.startsWith("| `") && !line.startsWith("| `channel_code`");
  const isMeant = (line: string) => !code || line.split("|")[1]?.includes(`\`${code}\``);
  if (code && !lines.filter(isRow).some(isMeant)) {
    throw errors.invalid("channel_code", `is not a code of ${type}`, "Leave it out to see all the codes of this type.");
  }
  return lines
    .filter((line) => !isRow(line) || isMeant(line))
    .join("\n")
    .replace(/([ -])\1{3,}/g, "$1")
    .replaceAll("](/", () => `](${baseUrl}/`);
}

const app = fromRoute("getApp");

/** The tools of both modes. */
export const COMMON_TOOLS: Tool[] = [
  {
    ...app,
    name: "whoami",
    title: "Show the app",
    description: "This key's app, mode and senders, and what is left of its allowance if it has one.",
    output: { properties: { ...app.output.properties, senders: { type: "array" }, note: { type: "string" } } },
    async run(exchange) {
      const senders = await callRoute<Page<Sender>>(exchange, "listSenders", { limit: 100 });
      return { ...(await app.run(exchange, {})), senders: senders.data, ...noteIfCut(senders, "senders") };
    },
  },
  {
    ...fromRoute("getCapabilities"),
    name: "capabilities",
    title: "Show what a channel can do",
    description:
      "Which content a channel shows, its limits, and whether its window for free-form messages is open. Give " +
      "`conversation` or `channel`.",
  },
  {
    name: "explain_error",
    title: "Explain an error",
    description: "What an error means and what to do, by its `type` and, if it has one, its `channel_code`.",
    needs: [],
    effect: "reads",
    input: bodyShape(ErrorName),
    output: {
      properties: {
        type: { type: "string" },
        status: { type: "integer" },
        explanation: { type: "string" },
        doc_url: { type: "string" },
      },
    },
    async run({ services }, args) {
      const { baseUrl } = services.runtime.config;
      const { type, channel_code } = validate(ErrorName, args);
      const explanation = explain(baseUrl, type, channel_code);
      return { type, status: ERROR_STATUS[type], explanation, doc_url: `${baseUrl}/docs/errors/${type}` };
    },
  },
];
