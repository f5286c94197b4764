import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import type { SimulatorOptions } from "../simulator.ts";
import { startTestSimulator } from "./over-http.ts";

export const PHONE = "+15555550100";

/** A business's callback. It answers with the `refusals` first, and keeps what is rightly signed. */
async function startCallback(appSecret: string) {
  const bodies: string[] = [];
  const refusals: number[] = [];
  const server = createServer(async (request, response) => {
    const query = new URL(request.url ?? "", "http://callback").searchParams;
    if (request.method === "GET") {
      response.writeHead(query.get("hub.verify_token") === "open" ? 200 : 403).end(query.get("hub.challenge"));
      return;
    }
    const body = await text(request);
    const signature = `sha256=${createHmac("sha256", appSecret).update(body).digest("hex")}`;
    const status = refusals.shift() ?? (request.headers["x-hub-signature-256"] === signature ? 200 : 401);
    if (status === 200) bodies.push(body);
    response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  let seen = 0;
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    bodies,
    refusals,
    /** The value of the oldest change that `next` has not given yet. */
    async next() {
      const body = await vi.waitUntil(() => bodies[seen], { timeout: 5_000, interval: 5 });
      seen++;
      return JSON.parse(body).entry[0].changes[0].value;
    },
  };
}

/** A number that is not yet subscribed, on a clock that moves only when told to. */
export async function startNumber(settings = {}, options: Partial<SimulatorOptions> = {}) {
  let now = 1_790_000_000_000;
  const simulator = await startTestSimulator({ now: () => now, ...options });
  const number = (await simulator.script("POST", "/numbers", settings)).body;
  const callback = await startCallback(number.app_secret);
  const authorization = `Bearer ${number.access_token}`;
  const script = (method: string, path: string, body?: object) =>
    simulator.script(method, `/numbers/${number.id}${path}`, body);

  async function graph(method: string, path: string, body?: object) {
    const isForm = body instanceof FormData;
    const response = await fetch(new URL(path, `${simulator.url}/graph/v25.0/`), {
      method,
      headers: { authorization, ...(!isForm && { "content-type": "application/json" }) },
      body: isForm ? body : JSON.stringify(body),
    });
    return { ...JSON.parse(await response.text()), http: response.status };
  }
  return {
    simulator,
    number,
    callback,
    authorization,
    script,
    graph,
    advance(ms: number) {
      now += ms;
    },
    async connect() {
      await graph("POST", `${number.business_account_id}/subscribed_apps`);
      await script("POST", "/webhook", { url: callback.url, verify_token: "open" });
    },
    act: async (action: object, address = PHONE) => (await script("POST", `/people/${address}/messages`, action)).body,
    chat: async (address = PHONE) => (await script("GET", `/people/${address}/chat`)).body,
    send: (body: object) =>
      graph("POST", `${number.id}/messages`, { messaging_product: "whatsapp", to: PHONE, ...body }),
    upload(bytes: Buffer, type: string) {
      const form = new FormData();
      form.set("messaging_product", "whatsapp");
      form.set("type", type);
      form.set("file", new Blob([bytes], { type }), "file");
      return graph("POST", `${number.id}/media`, form);
    },
  };
}

/** A connected number to which a person has just written. */
export async function startNumberChat(settings = {}) {
  const scene = await startNumber(settings);
  await scene.connect();
  const hello = await scene.act({ text: "Hello" });
  await scene.callback.next();
  return { ...scene, hello };
}
