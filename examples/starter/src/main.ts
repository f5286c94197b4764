import { existsSync } from "node:fs";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Switchboard, turnStream } from "@switchboard/client";
import { createAgent } from "./agent.ts";

if (existsSync(".env")) process.loadEnvFile();
const { OPENAI_BASE_URL, OPENAI_API_KEY, OPENAI_MODEL } = process.env;
const provider = createOpenAICompatible({
  name: "model",
  baseURL: OPENAI_BASE_URL || "https://api.openai.com/v1",
  apiKey: OPENAI_API_KEY,
});

const sb = new Switchboard();
// Under `npm run dev`, a reload gives the turns in hand back at once, and the new code answers them.
const options = process.env.NODE_ENV === "development" ? { drainMs: 0, leaseSeconds: 5 } : {};
const turns = turnStream(sb, createAgent(sb, OPENAI_MODEL ? provider(OPENAI_MODEL) : undefined), options);
await turns.ready;
console.log(
  OPENAI_MODEL
    ? `Answering with ${OPENAI_MODEL}.`
    : "Echoing. To answer with a model, set OPENAI_MODEL in .env and start again.",
);
await turns.done;
