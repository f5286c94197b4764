// One replica of a slow agent. Its model is the test, which so decides how long each turn takes.
import { createServer } from "node:http";
import { nodeListener, Switchboard, turnStream, turnWebhook } from "@switchboard/client";

const { MODEL_URL, SECRET, DRAIN_MS = 60_000 } = process.env;
const sb = new Switchboard();
const options = { drainMs: Number(DRAIN_MS) };

async function answer({ conversation, text, signal }) {
  const body = JSON.stringify({ conversation: conversation.id, text, pid: process.pid });
  const response = await fetch(MODEL_URL, { method: "POST", body, signal });
  return response.headers.has("stream") ? response.body.pipeThrough(new TextDecoderStream()) : response.text();
}

if (SECRET) {
  const server = createServer(nodeListener(turnWebhook(sb, answer, { ...options, secret: SECRET })));
  server.listen(0, "127.0.0.1", () => console.log(`Listening on ${server.address().port}.`));
} else {
  await turnStream(sb, answer, { ...options, mergeWindowMs: 200, leaseSeconds: 60 }).ready;
  console.log("Listening on 0.");
}
