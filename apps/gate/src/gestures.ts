import type { Answer, Gesture } from "@switchboard/shared/commands/command";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { transact } from "@switchboard/shared/store/transaction";
import { InFlight, pause, sharedAbort, within } from "@switchboard/shared/util/async";
import { barredFrom } from "./intake/judge.ts";
import { lookUp, type Situation } from "./intake/lookup.ts";
import { heedTrouble } from "./sending/trouble.ts";
import type { Gate } from "./services.ts";
import { endTyping, typingKey } from "./typing-marks.ts";

const TYPING_LASTS_MS = MINUTE;

/** Typing and read marks. They pass the rules about who may be reached, and are never stored. */
export function startGestures(gate: Gate) {
  const { runtime, channels } = gate;
  const { redis, clock, tempo } = runtime;
  const stopping = sharedAbort();
  const renewals = new InFlight();

  async function judge(gesture: Gesture): Promise<Situation> {
    const [situation] = await transact(runtime, (tx) => lookUp(tx, channels, [gesture]));
    if (!situation || situation instanceof ServiceError) throw situation;
    const barred = barredFrom(situation);
    if (barred) throw barred;
    return situation;
  }

  async function show({ sender, route }: Situation) {
    if ((sender.paused_until?.getTime() ?? 0) > clock.now()) return;
    const chat = { credentials: runtime.vault.open(sender.credentials), recipient: route.recipient };
    const outcome = await channels.get(route.channel).showTyping(chat, stopping.signal);
    // A request to type less often is no reason to hold up the sender's messages.
    if (outcome.kind === "unauthorized") await heedTrouble(gate, sender, outcome, clock.now());
  }

  async function keepTyping(gesture: Gesture, key: string, until: number) {
    for (;;) {
      await pause(tempo.typingMs, stopping.signal);
      const isOurs = !stopping.signal.aborted && (await redis.get(key))?.endsWith(gesture.requestId);
      if (!isOurs || clock.now() >= until) return;
      await show(await judge(gesture));
    }
  }

  async function beginTyping(gesture: Gesture, situation: Situation) {
    const key = typingKey(runtime, situation.route.id);
    const now = clock.now();
    // An agent may say so on every token, and the channel takes about one call a second.
    const shownAt = Number.parseInt((await redis.get(key)) ?? "0", 10);
    const isDue = now - shownAt >= SECOND;
    await redis.set(key, `${isDue ? now : shownAt} ${gesture.requestId}`, "PX", TYPING_LASTS_MS);
    renewals.add(keepTyping(gesture, key, now + TYPING_LASTS_MS));
    // Waiting keeps the indicator ahead of the agent's next send.
    if (isDue) await within(2 * SECOND, show(situation));
  }

  return {
    async make(gesture: Gesture): Promise<Answer> {
      const situation = await judge(gesture);
      const { channel, id } = situation.route;
      const action = gesture.gesture === "read" ? "read" : "typing";
      if (!channels.get(channel).abilities.actions[action]) {
        const what = action === "read" ? "read receipts" : "typing indicator";
        return { messages: [], deliveredAs: { type: "skipped", reason: `A ${channel} sender has no ${what}.` } };
      }
      if (gesture.gesture === "typing_on") await beginTyping(gesture, situation);
      if (gesture.gesture === "typing_off") await endTyping(runtime, [id]);
      return { messages: [] };
    },
    async stop() {
      stopping.abort();
      await renewals.finished();
    },
  };
}
