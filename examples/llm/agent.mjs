// A chat assistant on any OpenAI-compatible endpoint. Run it beside `npm start`:
// OPENAI_BASE_URL=http://127.0.0.1:11434/v1 OPENAI_MODEL=llama3.2 node examples/llm/agent.mjs
import { Switchboard, turnStream } from "@switchboard/client";

const { OPENAI_BASE_URL, OPENAI_MODEL, OPENAI_API_KEY } = process.env;
if (!OPENAI_BASE_URL || !OPENAI_MODEL) {
  console.error("Set OPENAI_BASE_URL and OPENAI_MODEL, and OPENAI_API_KEY if the endpoint needs one.");
  process.exit(1);
}
const completions = `${OPENAI_BASE_URL.replace(/\/+$/, "")}/chat/completions`;
const SYSTEM = "You are a helpful assistant in a chat app. Keep your answers short. You may use markdown.";

const toChat = ({ direction, text }) => ({ role: direction === "in" ? "user" : "assistant", content: text });

/** The data of each server-sent event. A chunk may end in the middle of a line. */
async function* dataOf(body) {
  let rest = "";
  for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield line.slice(5).trim();
  }
}

/** Switchboard keeps the conversation, so the agent stores nothing. `signal` stops the model when they write again. */
async function* answer({ history, messages, signal }) {
  const chat = [{ role: "system", content: SYSTEM }, ...[...history, ...messages].map(toChat)];
  const response = await fetch(completions, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...(OPENAI_API_KEY && { authorization: `Bearer ${OPENAI_API_KEY}` }),
    },
    body: JSON.stringify({ model: OPENAI_MODEL, messages: chat, stream: true }),
    signal,
  });
  if (!response.ok) throw new Error(`The model's endpoint answered ${response.status}.`);
  for await (const data of dataOf(response.body)) {
    if (data === "[DONE]") return;
    const { choices, error } = JSON.parse(data);
    if (error) throw new Error(`The model failed: ${error.message}`);
    if (choices?.[0]?.delta?.content) yield choices[0].delta.content;
  }
  throw new Error("The model's answer broke off.");
}

const key = process.env.SWITCHBOARD_KEY ?? (await new Switchboard().sandbox.createKey({ name: "Assistant" })).key;
const sb = new Switchboard({ key });
const turns = turnStream(sb, answer, { mergeWindowMs: 300, history: 20 });
await turns.ready;
for await (const { address } of sb.senders.list()) console.log(`Open ${address.link} and say something.`);
await turns.done;
