// A clinic's assistant, for any channel. Run it beside `npm start`, with SWITCHBOARD_KEY and any OpenAI-compatible model:
// OPENAI_BASE_URL=http://127.0.0.1:11434/v1 OPENAI_MODEL=llama3.2 node examples/clinic/agent.mjs
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Switchboard, turnStream } from "@switchboard/client";
import { streamAnswer } from "@switchboard/client/ai";
import { hasToolCall, stepCountIs, tool } from "ai";
import { z } from "zod";

const { OPENAI_BASE_URL: baseURL = "https://api.openai.com/v1", OPENAI_API_KEY: apiKey, OPENAI_MODEL } = process.env;
const model = createOpenAICompatible({ name: "model", baseURL, apiKey })(OPENAI_MODEL ?? "gpt-4o-mini");
const system = "You book visits at a clinic. Give no medical advice: for that, or if they ask for a person, hand off.";
const HOUR = 3_600_000;
const sb = new Switchboard();

/** Stands in for the clinic's calendar, which takes a while. */
const inHours = (hours) => new Date((Math.floor(Date.now() / HOUR) + hours) * HOUR);
const freeSlots = () => new Promise((resolve) => setTimeout(resolve, 1500, [26, 28].map(inHours)));

const toolsFor = (turn) => ({
  find_slots: tool({
    description: "Lists the times that are free.",
    inputSchema: z.object({}),
    async execute() {
      await turn.say("Let me look at the calendar.");
      return freeSlots();
    },
  }),
  book: tool({
    description: "Books one of the free times, once the patient has confirmed it with a button.",
    inputSchema: z.object({ time: z.iso.datetime() }),
    needsApproval: true,
    async execute({ time }, { toolCallId }) {
      const [content, send_at] = ["Your visit is in two hours.", new Date(Date.parse(time) - 2 * HOUR).toISOString()];
      if (turn.conversation.opted_out_at) return "Booked, with no reminder, since they have opted out.";
      if (Date.parse(send_at) < Date.now()) return "Booked. It is too soon for a reminder.";
      // WhatsApp takes only an approved template a day after the patient last wrote.
      const fallback = { type: /** @type {const} */ ("template"), name: "visit_reminder", language: "en" };
      await sb.messages.send(
        turn.conversation.id,
        { content, fallback, author: "system", send_at, expires_at: time },
        { idempotencyKey: `${turn.conversation.id} ${toolCallId}` },
      );
      return "Booked, and a reminder is set.";
    },
  }),
  hand_off: tool({
    description: "Passes the chat to the clinic's staff.",
    inputSchema: z.object({}),
    execute: () => turn.say({ content: "I'll get a colleague.", then_control: "human" }),
  }),
});

function answer(turn) {
  // The service has opted them out already, which also stops their reminders.
  if (turn.conversation.opted_out_at && /^\W*stop\W*$/i.test(turn.text)) return "You will get no more reminders.";
  const ask = ({ input }) => `Shall I book ${new Date(input.time).toUTCString()}?`;
  // The model is given the chat's history. It stops after a hand-off, since the staff answer from there.
  const stopWhen = [hasToolCall("hand_off"), stepCountIs(5)];
  return streamAnswer(sb, turn, { model, system, tools: toolsFor(turn), ask, stopWhen });
}

await sb.app.update({ settings: { opt_out_words: ["stop"] } });
const turns = turnStream(sb, answer);
await turns.ready;
for await (const { address } of sb.senders.list()) console.log(`Open ${address.link} and say something.`);
await turns.done;
