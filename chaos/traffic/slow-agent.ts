import { setTimeout as sleep } from "node:timers/promises";
import type { Ack, History } from "../history.ts";
import type { Random } from "../random.ts";
import type { Access } from "./api.ts";

const TIMEOUT_MS = 8000;
const RETRY_MS = 500;
/** Of the turns, those that are never acked, as if their replica had died. */
const DROPPED = 0.025;

export type SlowAgent = ReturnType<typeof createSlowAgent>;

/** An agent that echoes in the ack of a held turn. It acks every copy of an event: sending once is the service's job. */
export function createSlowAgent({ acks }: History, { apis, key }: Access, random: Random) {
  let thinking = 0;

  async function ack(api: string | undefined, delivery: string, text: string): Promise<boolean> {
    const record: Ack = { text, at: Date.now() };
    acks.push(record);
    try {
      const response = await fetch(`${api}/v1/webhook_deliveries/${delivery}/ack`, {
        method: "POST",
        headers: { authorization: `Bearer ${key}` },
        body: JSON.stringify({ reply: text }),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const body = await response.text();
      if (!response.ok && response.status !== 503) record.unexpected = `${response.status} ${body}`;
      return response.status !== 503;
    } catch {
      return false;
    }
  }

  return {
    isIdle: () => thinking === 0,
    async take(delivery: string, text: string) {
      if (random.chance(DROPPED)) return;
      thinking++;
      // Some acks overtake the 202.
      await sleep(random.between(0, 200));
      for (let turn = random.between(0, 1); !(await ack(apis[turn % apis.length], delivery, text)); turn++) {
        await sleep(RETRY_MS);
      }
      thinking--;
    },
  };
}
