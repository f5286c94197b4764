import { onTestFinished } from "vitest";
import { type SimulatorOptions, startSimulator } from "../simulator.ts";
import { USER_ID } from "./in-process.ts";

/** A simulator that stops when the test ends, with shorthands for its routes. */
export async function startTestSimulator(options: Partial<SimulatorOptions> = {}) {
  const simulator = await startSimulator({ port: 0, floodLimits: false, ...options });
  onTestFinished(() => simulator.stop());
  const port = Number(new URL(simulator.url).port);
  return { ...simulator, port, ...clientFor(simulator.url, simulator.sandboxBot.token) };
}

/** A chat that the person has opened, on a clock that moves only when told to. */
export async function startTestChat(options: Partial<SimulatorOptions> = {}) {
  let now = 1_000_000;
  const simulator = await startTestSimulator({ now: () => now, ...options });
  await simulator.say(USER_ID, { text: "hi" });
  const advance = (ms: number) => {
    now += ms;
  };
  return {
    ...simulator,
    advance,
    act: async (action: object) => (await simulator.say(USER_ID, action)).body,
    bot: async (method: string, params = {}) => (await simulator.call(method, { chat_id: USER_ID, ...params })).body,
    /** Those after the greeting. A repeated poll is throttled unless the clock has moved on. */
    async updates(params = {}) {
      advance(3_000);
      return (await simulator.call("getUpdates", params)).body.result.slice(1);
    },
  };
}

export function clientFor(url: string, sandboxToken: string) {
  async function script(method: string, path: string, body?: object) {
    // No connection is reused, so that none is stale after a restart on the same port.
    const headers = { "content-type": "application/json", connection: "close" };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    return { status: response.status, headers: response.headers, body: JSON.parse(await response.text()) };
  }
  return {
    script,
    call: (method: string, params = {}, token = sandboxToken) => script("POST", `/bot${token}/${method}`, params),
    /** Sends `bytes` as the file parameter `kind` of its send method. */
    async upload(kind: string, bytes: Buffer, params: Record<string, unknown> = {}) {
      const form = new FormData();
      form.set(kind, new Blob([bytes]), "résumé.bin");
      for (const [name, value] of Object.entries({ chat_id: USER_ID, ...params })) {
        form.set(name, typeof value === "string" ? value : JSON.stringify(value));
      }
      const response = await fetch(`${url}/bot${sandboxToken}/send${kind}`, { method: "POST", body: form });
      return JSON.parse(await response.text());
    },
    chat: async (userId: number, query = "") => (await script("GET", `/people/${userId}/chat?${query}`)).body,
    say: (userId: number, body: object) => script("POST", `/people/${userId}/messages`, body),
    received: async (userId: number, query = "") =>
      (await script("GET", `/people/${userId}/messages?${query}`)).body.data,
  };
}
