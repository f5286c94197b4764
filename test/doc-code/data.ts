import { expect } from "vitest";
import { markUntrusted } from "../../apps/api/src/mcp/results.ts";
import { checkSchema, faultOf, operations } from "../support/contract.ts";

const ULID = "01JB2X4N6Q8R9S0T1V2W3X4Y5Z";
const EVENTS = { data: [{ data: { message: { direction: "in", content: { type: "text", text: "Hello" } } } }] };
const requestSchemas = operations.flatMap((it) => it.requestBody?.content["application/json"]?.schema ?? []);

export const parseJson = (code) => JSON.parse(code.replace(/"([a-z]+_)…"/g, `"$1${ULID}"`));

/** A client's settings must name the MCP route, and give any key as a bearer token. */
function checkMcpSettings(servers) {
  for (const server of Object.values(servers)) {
    const settings = JSON.stringify(server);
    expect(settings).toMatch(/"https?:\/\/[^"/]+\/mcp"/);
    if (/authorization/i.test(settings)) expect(settings).toContain("Bearer ");
  }
}

/** Tells what a value is meant to be by its fields, and holds it to that. */
export function checkData(value) {
  const servers = value.mcpServers ?? value.mcp_servers ?? value.servers;
  if (servers) return checkMcpSettings(servers);
  if (value.id?.startsWith("evt_")) return checkSchema("Event", value);
  if (value.id?.startsWith("msg_")) return checkSchema("Message", value);
  if (value.untrusted) return expect(markUntrusted(EVENTS).untrusted).toEqual(value.untrusted);
  if (value.error) return checkSchema("ErrorAnswer", value);
  if (value.reply) return checkSchema("WebhookReply", value);
  const fits = requestSchemas.some((schema) => !faultOf(schema, value));
  expect(fits, "It is no event, message, error, reply or MCP setting, and no route takes it").toBe(true);
}
