// The agent under test: a webhook that takes an order for a drink.
import { createHmac, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

function answer({ content }) {
  const drink = /\b(tea|coffee)\b/i.exec(content.text ?? "")?.[1];
  return drink ? `One ${drink.toLowerCase()}, coming up.` : "Tea or coffee?";
}

function isSigned(header, body, secret) {
  const time = /^t=(\d+),/.exec(header ?? "")?.[1];
  if (!secret || !time || Math.abs(Date.now() / 1000 - Number(time)) > 300) return false;
  const expected = createHmac("sha256", secret).update(`t.${time}.`).update(body).digest();
  return [...header.matchAll(/,v1=([0-9a-f]{64})/g)].some(([, hex]) =>
    timingSafeEqual(Buffer.from(hex, "hex"), expected),
  );
}

/** Listens on `listenOn`, and tells Switchboard to reach it as `reachedAs`. */
export async function startAgent({ url, key, listenOn = "127.0.0.1", reachedAs = listenOn }) {
  let secret;
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => "");
    if (!isSigned(request.headers["service-signature"], body, secret)) return response.writeHead(401).end();
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ reply: answer(JSON.parse(body).data.message) }));
  });
  await once(server.listen(0, listenOn), "listening");

  const response = await fetch(`${url}/v1/webhook_endpoints`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify({ url: `http://${reachedAs}:${server.address().port}`, events: ["message.received"] }),
  });
  const endpoint = await response.json();
  if (!response.ok) {
    server.close();
    throw new Error(endpoint.error.message);
  }
  secret = endpoint.secret;
  return { stop: () => server.close().closeAllConnections() };
}
