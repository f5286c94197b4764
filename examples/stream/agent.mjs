// An echo over the WebSocket stream, which resumes by itself. Run it beside `npm start`: node examples/stream/agent.mjs
import { Switchboard } from "@switchboard/client";

const key = process.env.SWITCHBOARD_KEY ?? (await new Switchboard().sandbox.createKey({ name: "Stream echo" })).key;
const sb = new Switchboard({ key });
const stream = sb.stream({ type: "message.received" });
await stream.ready;
for await (const { address } of sb.senders.list()) console.log(`Open ${address.link} and say something.`);

for await (const { data } of stream) {
  const { conversation, content } = data.message;
  const text = content.type === "text" ? content.text : "I can only read text.";
  await stream.send(conversation, text).catch(console.error);
}
