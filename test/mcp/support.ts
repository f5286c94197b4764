import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "mcp-sdk-v1/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "mcp-sdk-v1/client/streamableHttp.js";
import { expect, onTestFinished } from "vitest";

const info = { name: "test", version: "1" };
export const CLIENTS = {
  "2.x": () => [new Client(info), StreamableHTTPClientTransport],
  "2.x on 2026-07-28": () => [
    new Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    StreamableHTTPClientTransport,
  ],
  "1.x": () => [new OldClient(info), OldTransport],
};

/** An official client that has listed the tools, and so holds each result to its tool's output schema. */
export async function connect(url, key, kind = "2.x", fetch = undefined) {
  const [client, Transport] = CLIENTS[kind]();
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new Transport(new URL(`${url}/mcp`), { requestInit, fetch }));
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();

  async function run(name, args, isError) {
    const result = await client.callTool({ name, arguments: args });
    expect(result.isError ?? false, result.content[0].text).toBe(isError);
    expect(JSON.parse(result.content[0].text)).toEqual(result.structuredContent);
    return result.structuredContent;
  }
  return {
    client,
    tools,
    call: (name, args = {}) => run(name, args, false),
    refusal: async (name, args = {}) => (await run(name, args, true)).error,
  };
}

export const toolCall = (name, args = {}) => ({
  jsonrpc: "2.0",
  id: 1,
  method: "tools/call",
  params: { name, arguments: args },
});

/** As `curl -d` would send it. */
export const post = (url, key, body, signal = undefined) =>
  fetch(`${url}/mcp`, {
    method: "POST",
    headers: { "content-type": "application/x-www-form-urlencoded", ...(key && { authorization: `Bearer ${key}` }) },
    body: typeof body === "string" ? body : JSON.stringify(body),
    signal,
  });

export const textsOf = ({ data }) => data.map((event) => event.data.message.content.text);
