// One replica of an agent, as a user would write it. SWITCHBOARD_URL and SWITCHBOARD_KEY say where it claims.
import { setTimeout as sleep } from "node:timers/promises";
import { Switchboard, type Turn, turnStream } from "@switchboard/client";
import { answerText } from "../history.ts";

/** Short, so that a run need not wait long for a dead replica's turns. */
const LEASE_SECONDS = 3;

const log = (msg: string, more = {}) => console.log(JSON.stringify({ time: Date.now(), msg, ...more }));

/** Some answers are made at once, most take up to a second, and one in twenty needs its lease renewed. */
const thinkingMs = (last: number) => (last % 20 === 0 ? (LEASE_SECONDS + 0.5) * 1000 : (last * 397) % 1000);

async function answer({ claim, messages, signal }: Turn): Promise<string> {
  const numbers = messages.map(({ text }) => Number(text));
  log("thinking", { claim, numbers });
  await sleep(thinkingMs(numbers.at(-1) ?? 0), undefined, { signal });
  return answerText(numbers, Date.now());
}

// The timeout is below a long freeze, so a repeated answer races the request that it gave up on.
turnStream(new Switchboard({ timeoutMs: 4000 }), answer, {
  leaseSeconds: LEASE_SECONDS,
  mergeWindowMs: 200,
  // Less than the slowest answers take, so SIGTERM finishes some turns and gives others back.
  drainMs: 500,
  // An apology would end a turn without naming its messages.
  apology: null,
  onError: (error) => log("error", { error: String(error) }),
});
log("ready");
