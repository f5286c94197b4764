import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bodyOf } from "../support/body.ts";
import { useCluster } from "../support/cluster.ts";
import { png, uploaded } from "../support/files.ts";

// S3 as it answers a key without ListBucket: an object that is not there is AccessDenied.
const objects = new Map();
let outage: [number, string] | undefined;
let turnedAway = 0;
const server = createServer(async (request, response) => {
  const { method, url } = request;
  const body = await bodyOf(request);
  const refuse = (status, code) => response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);
  if (outage) {
    if (url.includes("/file_")) turnedAway++;
    return refuse(...outage);
  }
  if (method === "PUT") objects.set(url, body);
  if (method !== "GET") return response.end();
  return objects.has(url) ? response.end(objects.get(url)) : refuse(403, "AccessDenied");
});
const env = { LOG_LEVEL: "silent" };
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  env.S3_URL = `http://key:secret@127.0.0.1:${server.address().port}/bucket`;
});
afterAll(() => server.close().closeAllConnections());
const cluster = useCluster({ env });

test("a send whose object is missing fails, and the next one goes", async () => {
  const { app, person, conversation } = await cluster.chat();
  const { id } = await uploaded(app, png());
  objects.delete(`/bucket/${id}`);
  const { body: message } = await app.send(conversation, { type: "media", file_id: id });
  await app.send(conversation, "Next");
  expect((await app.outcome(message.id)).error.type).toBe("not_found");
  expect((await person.next()).text).toBe("Next");
});

test.each([
  [403, "AccessDenied"],
  [403, "SignatureDoesNotMatch"],
  [503, "SlowDown"],
])("%i %s for every object only delays a send", async (...answer) => {
  const { app, conversation } = await cluster.chat();
  const { id } = await uploaded(app, png());
  outage = answer;
  turnedAway = 0;
  const { body: message } = await app.send(conversation, { type: "media", file_id: id });
  await expect.poll(() => turnedAway, { timeout: 15_000 }).toBeGreaterThan(1);
  outage = undefined;
  cluster.clock.advance({ minutes: 1 });
  expect((await app.outcome(message.id)).status).toBe("sent");
});
