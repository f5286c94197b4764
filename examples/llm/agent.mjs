// A chat assistant on any OpenAI-compatible endpoint. Run it beside `npm start`:
// OPENAI_BASE_URL=http://127.0.0.1:11434/v1 OPENAI_MODEL=llama3.2 node examples/llm/agent.mjs
import { Switchboard } from "@switchboard/client";

const { OPENAI_BASE_URL, OPENAI_MODEL, OPENAI_API_KEY } = process.env;
if (!OPENAI_BASE_URL || !OPENAI_MODEL) {
  console.error("Set OPENAI_BASE_URL and OPENAI_MODEL, and OPENAI_API_KEY if the endpoint needs one.");
  process.exit(1);
}
const completions = `${OPENAI_BASE_URL.replace(/\/+$/, "")}/chat/completions`;
const SYSTEM = "You are a helpful assistant in a chat app. Keep your answers short. You may use markdown.";
const APOLOGY = "Sorry, I can't answer right now. Please try again in a moment.";

async function complete(messages) {
  const response = await fetch(completions, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...(OPENAI_API_KEY && { authorization: `Bearer ${OPENAI_API_KEY}` }),
    },
    body: JSON.stringify({ model: OPENAI_MODEL, messages: [{ role: "system", content: SYSTEM }, ...messages] }),
    signal: AbortSignal.timeout(60_000), // as long as the typing indicator lasts
  });
  if (!response.ok) throw new Error(`The model's endpoint answered ${response.status}.`);
  const text = (await response.json()).choices?.[0]?.message?.content;
  if (!text?.trim()) throw new Error("The model gave no text.");
  return text;
}

const toTurn = ({ direction, content }) => ({
  role: direction === "in" ? "user" : "assistant",
  content: content.text ?? content.transcript ?? content.label ?? `(${content.type}) ${content.caption ?? ""}`.trim(),
});

/** Switchboard keeps the conversation, so the agent stores nothing. What they wrote later has a turn of its own. */
async function historyUpTo(message) {
  const { data } = await sb.messages.list(message.conversation, { limit: 20 });
  const seen = data.filter((it) => (it.direction === "in" ? it.id < message.id : !it.error));
  return [...seen.reverse(), message].map(toTurn);
}

async function answer(message) {
  const { id, conversation } = message;
  await sb.conversations.typing(conversation).catch(() => {}); // Not every sender can show it.
  try {
    const text = await complete(await historyUpTo(message));
    // "auto" splits a long answer, and makes plain text of markdown where the channel has none.
    await sb.messages.send(conversation, { content: { type: "text", format: "markdown", text }, fallback: "auto" });
  } catch (error) {
    console.error(`No answer to ${id}: ${error}`);
    await sb.messages.send(conversation, APOLOGY).catch(console.error);
  }
}

const key = process.env.SWITCHBOARD_KEY ?? (await new Switchboard().sandbox.createKey({ name: "Assistant" })).key;
const sb = new Switchboard({ key });
const stream = sb.stream({ type: "message.received" });
await stream.ready;
for await (const { address } of sb.senders.list()) console.log(`Open ${address.link} and say something.`);

// One answer at a time in each conversation, while a slow one holds up nobody else.
const latest = new Map();
for await (const { data } of stream) {
  const { conversation } = data.message;
  const turn = Promise.resolve(latest.get(conversation)).then(async () => {
    await answer(data.message);
    if (latest.get(conversation) === turn) latest.delete(conversation);
  });
  latest.set(conversation, turn);
}
