import { setTimeout as sleep } from "node:timers/promises";
import { type Attempt, type History, isByHttp, type LoggedEvent, numberOf, type Route } from "../history.ts";
import type { Access } from "./api.ts";

/** Above the gate's deadline, and below a long freeze: a repeat then races the request that it gave up on. */
const TIMEOUT_MS = 8000;
const RETRY_MS = 500;
/** Scheduled echoes are due up to this much later, so that faults find some waiting and some falling due. */
const LATEST_MS = 5000;

function classify(status: number, text: string): Omit<Attempt, "text"> {
  const { id, error } = JSON.parse(text) as { id?: string; error?: { channel_code?: string } };
  const code = error?.channel_code;
  if (status === 202) return { answer: "accepted", detail: id };
  if (status !== 503) return { answer: "unexpected", detail: `${status} ${text}` };
  return { answer: code === "not_accepted" || code === "outcome_open" ? code : "other_503" };
}

/** An agent that echoes by HTTP what it reads on the stream, one send at a time in each conversation. */
export function createHttpAgent({ written, attempts }: History, { apis, key }: Access) {
  const conversations = new Map<string, { turn: number; queue: Promise<void> }>();
  let waiting = 0;

  async function attempt(
    api: string | undefined,
    conversation: string,
    text: string,
    isKeyed: boolean,
    sendAt?: number,
  ) {
    const result = await fetch(`${api}/v1/conversations/${conversation}/messages`, {
      method: "POST",
      headers: { authorization: `Bearer ${key}`, ...(isKeyed && { "idempotency-key": text }) },
      body: JSON.stringify({ content: text, send_at: sendAt && new Date(sendAt) }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
      .then(async (response) => [response.status, await response.text()] as const)
      .then(
        ([status, body]) => classify(status, body),
        () => ({ answer: "no_answer" as const }),
      );
    attempts.push({ text, sendAt, ...result });
    return result.answer;
  }

  async function echo(conversation: string, state: { turn: number }, text: string, route: Route) {
    const isKeyed = route !== "unkeyed";
    const sendAt = route === "scheduled" ? Date.now() + ((numberOf(text) * 997) % LATEST_MS) : undefined;
    for (let tries = 1; ; tries++) {
      // With no key each try is a send of its own, and its text tells which of them went out.
      const content = isKeyed || tries === 1 ? text : `${text}.${tries}`;
      const answer = await attempt(apis[state.turn % apis.length], conversation, content, isKeyed, sendAt);
      if (answer === "accepted" || answer === "unexpected") return;
      state.turn++;
      await sleep(RETRY_MS);
    }
  }

  return {
    isIdle: () => waiting === 0,
    hear({ type, conversation, message }: LoggedEvent) {
      if (type !== "message.received" || !conversation || !message) return;
      const route = written[numberOf(message.text)]?.route;
      if (!route || !isByHttp(route)) return;
      const state = conversations.get(conversation) ?? { turn: conversations.size, queue: Promise.resolve() };
      conversations.set(conversation, state);
      waiting++;
      state.queue = state.queue.then(async () => {
        await echo(conversation, state, message.text, route);
        waiting--;
      });
    },
  };
}
