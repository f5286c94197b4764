// An agent that Switchboard calls. Run it beside `npm start`: node examples/webhook/agent.mjs
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Switchboard, verifyWebhook } from "@switchboard/client";

const MAX_BODY = 2 ** 22;

/** Your agent goes here. It has 10 seconds, and gives one piece of content or a list. */
function answer({ content }) {
  if (content.type === "button_reply") return `One ${content.button_id}, coming up.`;
  const buttons = [
    { id: "tea", label: "Tea" },
    { id: "coffee", label: "Coffee" },
  ];
  return { type: "buttons", text: "What can I get you?", buttons };
}

async function handle(request, response) {
  if (!(Number(request.headers["content-length"]) <= MAX_BODY)) return response.writeHead(413).end();
  // The signature covers the bytes as they came, so nothing may parse them first.
  const body = await buffer(request);
  const signature = request.headers["service-signature"];
  const event = await verifyWebhook({ body, signature, secret: endpoint.secret }).catch(() => undefined);
  if (event?.type !== "message.received") return response.writeHead(401).end("Bad signature");
  // A reply is sent once, even if its event is delivered twice.
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify({ reply: answer(event.data.message) }));
}

const key = process.env.SWITCHBOARD_KEY ?? (await new Switchboard().sandbox.createKey({ name: "Café" })).key;
const sb = new Switchboard({ key });

const server = createServer((request, response) =>
  handle(request, response).catch((error) => {
    console.error(error);
    response.writeHead(500).end(); // Switchboard will try again.
  }),
);
await once(server.listen(Number(process.env.AGENT_PORT ?? 0), "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const url = process.env.WEBHOOK_URL ?? `http://127.0.0.1:${port}/`;
const endpoint = await sb.webhookEndpoints.create({ url, events: ["message.received"] });

// An endpoint left behind would be retried for 3 days.
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => sb.webhookEndpoints.delete(endpoint.id).then(() => process.exit()));
}
for await (const { address } of sb.senders.list()) console.log(`Open ${address.link} and say something.`);
