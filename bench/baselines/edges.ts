import Fastify from "fastify";
import { Pool } from "undici";

const CONNECTIONS = 100;

/** Posts JSON over connections that are kept alive. */
export function jsonClient(origin: string, connections = CONNECTIONS) {
  const pool = new Pool(origin, { connections });
  return async <Answer>(path: string, value: object): Promise<Answer> => {
    const headers = { "content-type": "application/json" };
    const { statusCode, body } = await pool.request({ method: "POST", path, headers, body: JSON.stringify(value) });
    if (statusCode >= 300) throw new Error(`${path} answered ${statusCode}: ${await body.text()}`);
    return (await body.json()) as Answer;
  };
}

/** Gives the agent's reply to a text. The event has only what the mock agent reads. */
export function agentClient(url: string) {
  const post = jsonClient(url);
  return async (text: string) =>
    (await post<{ reply: string }>("/", { data: { message: { content: { text } } } })).reply;
}

export interface Message {
  /** The bot's place among the tokens. */
  bot: number;
  chat: number;
  text: string;
}

interface SendRequest {
  Headers: { "idempotency-key": string };
  Body: { sender: number; to: { address: number }; content: string };
}

const object = (properties: object) => ({ type: "object", required: Object.keys(properties), properties });

/** A route that takes the same request as Switchboard's. */
export async function serveSends(port: number, accept: (message: Message, key: string) => Promise<object>) {
  const schema = {
    headers: object({ "idempotency-key": { type: "string" } }),
    body: object({
      sender: { type: "integer" },
      to: object({ address: { type: "integer" } }),
      content: { type: "string" },
    }),
  };
  await Fastify()
    .post<SendRequest>("/v1/messages", { schema }, ({ body, headers }) =>
      accept({ bot: body.sender, chat: body.to.address, text: body.content }, headers["idempotency-key"]),
    )
    .listen({ port, host: "127.0.0.1" });
}
