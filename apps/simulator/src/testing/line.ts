import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import type { SimulatorOptions } from "../simulator.ts";
import { startTestSimulator } from "./over-http.ts";

export const ADA = "+15555550100";
export const CHAT = `iMessage;-;${ADA}`;

/** A line that Ada has written to, with a webhook, on a clock that moves only when told to. */
export async function startTestLine(settings = {}, options: Partial<SimulatorOptions> = {}) {
  let now = 1_790_000_000_000;
  const simulator = await startTestSimulator({ now: () => now, ...options });
  const { script } = simulator;
  const line = (await script("POST", "/lines", settings)).body;
  const apiPath = (path: string) =>
    `/relay/${line.id}/api/v1/${path}${path.includes("?") ? "&" : "?"}password=${line.password}`;
  const api = async (method: string, path: string, body?: object) => (await script(method, apiPath(path), body)).body;
  const act = async (action: object) => (await script("POST", `/lines/${line.id}/people/${ADA}/messages`, action)).body;
  const hello = await act({ text: "Hello" });
  const listener = await listen();
  await api("POST", "webhook", { url: listener.url, events: ["*"] });
  return {
    ...simulator,
    line,
    hello,
    api,
    act,
    hooks: listener.hooks,
    apiUrl: (path: string) => simulator.url + apiPath(path),
    send: (message: string, more = {}) =>
      api("POST", "message/text", { chatGuid: CHAT, message, method: "private-api", ...more }),
    query: async (body = {}) => (await api("POST", "message/query", { sort: "ASC", ...body })).data,
    seen: async (address = ADA) => (await script("GET", `/lines/${line.id}/people/${address}/chat`)).body,
    set: (changes: object) => script("PATCH", `/lines/${line.id}`, changes),
    fault: (fault: object) => script("POST", "/faults", { line: line.id, ...fault }),
    advance(ms: number) {
      now += ms;
    },
  };
}

async function listen() {
  const received: { type: string; data: Record<string, unknown> }[] = [];
  const server = createServer(async (request, response) => {
    received.push(JSON.parse(await text(request)));
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    /** Takes the webhooks so far, once there are `count`. */
    async hooks(count: number) {
      await vi.waitUntil(() => received.length >= count, { interval: 5, timeout: 5_000 });
      return received.splice(0);
    },
  };
}
