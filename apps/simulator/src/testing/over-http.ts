import { onTestFinished } from "vitest";
import { type SimulatorOptions, startSimulator } from "../simulator.ts";

/** A simulator that stops when the test ends, with shorthands for its routes. */
export async function startTestSimulator(options: Partial<SimulatorOptions> = {}) {
  const simulator = await startSimulator({ port: 0, ...options });
  onTestFinished(() => simulator.stop());
  const port = Number(new URL(simulator.url).port);
  return { ...simulator, port, ...clientFor(simulator.url, simulator.sandboxBot.token) };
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
    say: (userId: number, body: object) => script("POST", `/people/${userId}/messages`, body),
    received: async (userId: number, query = "") =>
      (await script("GET", `/people/${userId}/messages?${query}`)).body.data,
  };
}
