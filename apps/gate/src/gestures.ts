import type { Answer, Drafting, Gesture } from "@switchboard/shared/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { transact } from "@switchboard/shared/store/transaction";
import { InFlight, pause, sharedAbort, within } from "@switchboard/shared/util/async";
import { showDraft } from "./drafts.ts";
import { lookUp, type Situation } from "./intake/lookup.ts";
import { about, chatOf } from "./route.ts";
import { barredFrom, firstBreach } from "./rules/rules.ts";
import { heedTrouble, paused } from "./sending/trouble.ts";
import type { Gate } from "./services.ts";
import { endTyping, typingKey } from "./typing-marks.ts";

const TYPING_LASTS_MS = MINUTE;

const skipped = (reason: string): Answer => ({ messages: [], deliveredAs: { type: "skipped", reason } });

/** Typing, drafts and read marks. They pass the rules about who may be reached, and are never stored. */
export function startGestures(gate: Gate) {
  const { runtime, channels } = gate;
  const { redis, clock, tempo } = runtime;
  const stopping = sharedAbort();
  const renewals = new InFlight();

  async function judge(gesture: Gesture): Promise<Situation> {
    const [situation] = await transact(runtime, (tx) => lookUp(tx, channels, [gesture]));
    if (!situation || situation instanceof ServiceError) throw situation;
    // Typing promises an answer, so it is judged as one. It spends no allowance or budget.
    const answer = {
      moment: "admission",
      author: gesture.author,
      answers_at: situation.route.last_inbound_at,
    } as const;
    const barred =
      gesture.gesture === "typing_on"
        ? firstBreach({ ...situation, allowance: undefined, start: undefined }, { ...answer, parts: [] })
        : barredFrom(situation);
    if (barred) throw barred;
    return situation;
  }

  /** The channel's id of the person's last message, where the channel needs one. */
  async function latestOf({ route }: Situation): Promise<string | undefined> {
    if (!channels.get(route.channel).markRead) return undefined;
    const [latest] = await runtime.sql<{ channel_message_id: string }[]>`
      select channel_message_id from messages
      where conversation_id = ${route.id} and status = 'received' and edit_of is null order by id desc limit 1`;
    return latest?.channel_message_id;
  }

  async function show(situation: Situation) {
    const { sender, route } = situation;
    if (paused(sender, clock.now())) return;
    const chat = chatOf(runtime, sender, route);
    const outcome = await channels.get(route.channel).showTyping(chat, await latestOf(situation), stopping.signal);
    // A request to type less often is no reason to hold up the sender's messages.
    if (outcome.kind === "unauthorized") await heedTrouble(gate, sender, outcome, clock.now());
  }

  async function markRead(situation: Situation): Promise<Answer> {
    const { sender, route } = situation;
    const latest = await latestOf(situation);
    if (!latest) return skipped("The contact has sent nothing to mark as read.");
    const signal = AbortSignal.timeout(tempo.commandDeadlineMs * 0.7);
    const outcome = await channels.get(route.channel).markRead?.(chatOf(runtime, sender, route), latest, signal);
    if (outcome?.kind === "refused") return { messages: [], refusal: outcome.refusal };
    if (outcome?.kind === "unavailable") throw errors.channelUnreachable(outcome.reason, outcome.waitMs);
    if (outcome?.kind !== "unauthorized") return { messages: [] };
    await heedTrouble(gate, sender, outcome, clock.now());
    throw errors.senderInactive("flagged", about(route));
  }

  async function keepTyping(gesture: Gesture, key: string, until: number, everyMs: number) {
    for (;;) {
      await pause(everyMs, stopping.signal);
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
    const everyMs = situation.traits.typingLastsMs * tempo.typingRenewal;
    renewals.add(keepTyping(gesture, key, now + TYPING_LASTS_MS, everyMs));
    // Waiting keeps the indicator ahead of the agent's next send.
    if (isDue) await within(2 * SECOND, show(situation));
  }

  return {
    async make(gesture: Gesture | Drafting, deadline: number): Promise<Answer> {
      if (gesture.gesture === "draft") return showDraft(gate, gesture, deadline, latestOf);
      const situation = await judge(gesture);
      const { channel, id, has_written } = situation.route;
      const { traits, sender } = situation;
      const action = gesture.gesture === "read" ? "read" : "typing";
      if (!channels.get(channel).abilities(sender.state).actions[action]) {
        return skipped(`This ${channel} sender has no ${action === "read" ? "read receipts" : "typing indicator"}.`);
      }
      if (action === "read") return markRead(situation);
      if (!has_written && (traits.needsConsent || traits.windowMs)) return skipped("The contact has not written yet.");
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
