import { createHash } from "node:crypto";
import type { ActionOutcome } from "@switchboard/channels/channel";
import { closeMarkdown } from "@switchboard/channels/text/close-markdown";
import { isBlank, plainText } from "@switchboard/channels/text/rich-text";
import type { Answer, Drafting } from "@switchboard/shared/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import { newId } from "@switchboard/shared/contract/ids";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { transact } from "@switchboard/shared/store/transaction";
import { readReferences } from "./content/prepare.ts";
import { judge } from "./intake/judge.ts";
import { lookUp, type Situation } from "./intake/lookup.ts";
import { lockTurns, storeTurns } from "./intake/turns.ts";
import { chatOf } from "./route.ts";
import { heedTrouble, paused } from "./sending/trouble.ts";
import type { Gate } from "./services.ts";
import { noteStale } from "./timing/intake.ts";
import { endTyping } from "./typing-marks.ts";

/** A call ends this long before its caller gives up and sends the message, as a share of the caller's patience. */
const MARGIN = 0.4;

/** Throws whatever the message would be refused with, were it to end now. Nothing is spent or stored. */
async function judgeAsSend({ runtime, channels }: Gate, { scope, requestId, to, draft }: Drafting): Promise<Situation> {
  const send = { ...draft.options, id: newId("msg"), content: { type: "text" as const, text: "…" } };
  const given = { scope, requestId, to, sends: [send] };
  const { situation, refusal } = await transact(runtime, async (tx) => {
    const [situations, references] = await Promise.all([lookUp(tx, channels, [given]), readReferences(tx, [given])]);
    const [command = given] = await lockTurns(tx, [given], situations);
    await noteStale(tx.sql, [command], situations);
    const found = situations[0] ?? errors.notFound("conversation");
    const verdict = judge(command, found, { channels, references, parsed: new Map() });
    // The stream ends with this refusal, so it counts as the turn's answer would.
    if (verdict.refusal) await storeTurns(tx, [verdict]);
    return verdict;
  });
  if (refusal || !situation) throw new ServiceError(refusal ?? errors.internal().refusal);
  return situation;
}

/**
 * One beat of a streamed message: shows its draft or, failing that, typing. Nothing renews either but the next
 * beat, which any gate may take, so both end with the stream.
 */
export async function showDraft(
  gate: Gate,
  command: Drafting,
  deadline: number,
  latestOf: (situation: Situation) => Promise<string | undefined>,
): Promise<Answer> {
  const { runtime, channels } = gate;
  const { redis, redisKey, clock, tempo } = runtime;
  const { draft, requestId } = command;
  const situation = await judgeAsSend(gate, command);
  const { route, sender, traits } = situation;
  const channel = channels.get(route.channel);
  const nothing: Answer = { messages: [] };
  if (!route.has_written || paused(sender, clock.now())) return nothing;
  if (channel.showDraft ? draft.text === undefined : !channel.abilities(sender.state).actions.typing) return nothing;

  const source = (channel.showDraft && draft.text) || "";
  const text =
    draft.format === "markdown" && source ? await gate.parseMarkdown(closeMarkdown(source)) : plainText(source);
  const hasText = !isBlank(text.text);
  const typedKey = redisKey(`typed:${requestId}`);
  if (!hasText && (await redis.exists(typedKey))) return nothing;
  // The channel's limit is per chat, however many streams write there.
  const turnKey = redisKey(`draft-turn:${sender.id}:${route.id}`);
  if (!(await redis.set(turnKey, 1, "PX", Math.ceil(tempo.draftEveryMs * 0.9), "NX"))) return nothing;
  // The renewals of an earlier `typing` would count towards the same limit, and outlast the stream.
  await endTyping(runtime, [route.id]);

  const until = deadline - tempo.commandDeadlineMs * MARGIN;
  const chat = chatOf(runtime, sender, route, () => Date.now() < until);
  const signal = AbortSignal.timeout(Math.max(0, Math.floor(until - Date.now())));
  let outcome: ActionOutcome | undefined;
  if (hasText) {
    outcome = await channel.showDraft?.(chat, { id: draftIdOf(draft.options.turn ?? requestId), text }, signal);
  } else {
    await redis.set(typedKey, 1, "PX", Math.ceil(traits.typingLastsMs * tempo.typingRenewal * 0.75));
    outcome = await channel.showTyping(chat, await latestOf(situation), signal);
  }
  if (outcome?.kind === "unauthorized") await heedTrouble(gate, sender, outcome, clock.now());
  // A request to slow down rests this chat's drafts, and holds up no message.
  if (outcome?.kind === "unavailable" && outcome.waitMs) await redis.set(turnKey, 1, "PX", Math.ceil(outcome.waitMs));
  return hasText && outcome?.kind === "done" ? { messages: [], drafted: true } : nothing;
}

/** Positive, within 31 bits, and the same for every draft of a stream or a turn. */
const draftIdOf = (id: string) => (createHash("sha256").update(id).digest().readUInt32BE() >>> 2) + 1;
