import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll } from "vitest";
import { createInbox } from "../support/inbox.ts";

/**
 * Stands for the vendors of a stored data set, whose credentials no new simulator knows. It notes every call, takes a
 * bot's messages, gives each bot `updates` from the offset that it asks for, and is otherwise unavailable.
 */
export async function useVendors() {
  const calls = createInbox();
  const updates = new Map();
  const server = createServer(async (request, response) => {
    const [, token, method] = /^\/bot([^/]+)\/(\w+)/.exec(request.url) ?? [];
    const raw = await text(request).catch(() => "");
    const body = token && raw ? JSON.parse(raw) : {};
    calls.add({ token, method, body, seen: `${request.url} ${request.headers.authorization}` });
    const answer = (result) => response.end(JSON.stringify({ ok: true, result }));
    if (method === "sendMessage") answer({ message_id: 1000 + calls.all.length });
    else if (method === "getMe") answer({ id: Number.parseInt(token, 10), first_name: "Bot", username: "a_bot" });
    else if (method !== "getUpdates") response.writeHead(503).end();
    else if (updates.has(token)) {
      answer([{ update_id: body.offset, ...updates.get(token) }]);
      updates.delete(token);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterAll(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, calls, updates };
}
