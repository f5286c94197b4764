// One replica of a slow agent. Its model is the test, which so decides how long each turn takes.
import { createServer } from "node:http";
import { nodeListener, Switchboard, turnWebhook } from "@switchboard/client";

const { MODEL_URL, SECRET } = process.env;
let diesBeforeAck = false;

const sb = new Switchboard({
  fetch(url, init) {
    if (diesBeforeAck && url.endsWith("/ack")) process.kill(process.pid, "SIGKILL");
    return fetch(url, init);
  },
});

async function answer({ conversation, text, signal }) {
  const body = JSON.stringify({ conversation: conversation.id, text, pid: process.pid });
  const response = await fetch(MODEL_URL, { method: "POST", body, signal });
  diesBeforeAck ||= response.headers.has("die-before-ack");
  return response.headers.has("stream") ? response.body.pipeThrough(new TextDecoderStream()) : response.text();
}

const server = createServer(nodeListener(turnWebhook(sb, answer, { secret: SECRET })));
server.listen(0, "127.0.0.1", () => console.log(`Listening on ${server.address().port}.`));
