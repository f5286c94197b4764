import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { bodyOf } from "./body.ts";
import { createInbox } from "./inbox.ts";
import { freePort } from "./processes.ts";

/**
 * A webhook receiver on loopback. `answer(event, response, request)` gives a status, a body (JSON unless it is
 * a string) or nothing, or writes the response itself.
 */
export async function startReceiver(answer = () => undefined) {
  const requests = createInbox();
  const server = createServer(async (incoming, response) => {
    const raw = String(await bodyOf(incoming));
    const request = { headers: incoming.headers, path: incoming.url, raw, event: JSON.parse(raw) };
    requests.add(request);
    const result = await answer(request.event, response, request);
    if (response.headersSent || response.destroyed) return;
    if (typeof result === "number") response.writeHead(result).end();
    else response.end(typeof result === "string" ? result : JSON.stringify(result));
  });
  await once(server.listen(await freePort(), "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { ...requests, server, url: `http://127.0.0.1:${server.address().port}/hook` };
}

/** A receiver that is registered for a client's `message.received` events, unless `more` says otherwise. */
export async function subscribe(client, answer, more = {}) {
  const receiver = await startReceiver(answer);
  const created = await client.post("/v1/webhook_endpoints", {
    url: receiver.url,
    events: ["message.received"],
    ...more,
  });
  if (created.status !== 201) throw new Error(created.text);
  return { ...receiver, endpoint: created.body };
}

export const echo = (event) => ({ reply: event.data.message.content.text });
