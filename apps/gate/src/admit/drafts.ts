import { createHash } from "node:crypto";
import type { ActionOutcome } from "@switchboard/channels/channel";
import { closeMarkdown } from "@switchboard/channels/text/close-markdown";
import { isBlank, plainText } from "@switchboard/channels/text/rich-text";
import type { Answer, Drafting } from "@switchboard/core/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import { newId } from "@switchboard/shared/contract/ids";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { transact } from "@switchboard/shared/runtime/transaction";
import { loadContexts, type SendContext } from "../context/lookup.ts";
import { readReferences } from "../planning/references.ts";
import { chatOf, endTyping } from "../send/chat.ts";
import { handleFailure, paused } from "../send/failures.ts";
import type { Gate } from "../services.ts";
import { judge } from "./judge.ts";
import { lockTurns, markSuperseded, readNamedTurns, storeTurns } from "./turns.ts";

/** A call ends this long before its caller gives up and sends the message, as a share of the caller's patience. */
const MARGIN = 0.4;

/** Throws whatever the message would be refused with, were it to end now. Nothing is spent or stored. */
async function judgeAsSend(
  { runtime, channels }: Gate,
  { scope, requestId, to, draft }: Drafting,
): Promise<SendContext> {
  const send = { ...draft.options, id: newId("msg"), content: { type: "text" as const, text: "…" } };
  const given = { scope, requestId, to, sends: [send] };
  const { context, refusal } = await transact(runtime, async (tx) => {
    const [contexts, references] = await Promise.all([
      loadContexts(tx, channels, [given]),
      readReferences(tx, [given]),
    ]);
    const [command = given] = await lockTurns(tx, [given], contexts, await readNamedTurns(tx, [given]));
    await markSuperseded(tx, [command], contexts);
    const found = contexts[0] ?? errors.notFound("conversation");
    const verdict = judge(command, found, { channels, references, parsed: new Map() });
    // The stream ends with this refusal, so it counts as the turn's answer would.
    if (verdict.refusal) await storeTurns(tx, [verdict]);
    return verdict;
  });
  if (refusal || !context) throw new ServiceError(refusal ?? errors.internal().refusal);
  return context;
}

/**
 * One beat of a streamed message: shows its draft or, failing that, typing. Nothing renews either but the next
 * beat, which any gate may take, so both end with the stream.
 */
export async function showDraft(
  gate: Gate,
  command: Drafting,
  deadline: number,
  latestOf: (context: SendContext) => Promise<string | undefined>,
): Promise<Answer> {
  const { runtime, channels } = gate;
  const { redis, redisKey, clock, timing } = runtime;
  const { draft, requestId } = command;
  const context = await judgeAsSend(gate, command);
  const { conversation, sender, traits } = context;
  const channel = channels.get(conversation.channel);
  const nothing: Answer = { messages: [] };
  if (!conversation.has_written || paused(sender, clock.now())) return nothing;
  // Everyone in a group would watch it being written, and no channel allows that.
  const drafts = channel.showDraft && !conversation.kind;
  if (drafts ? draft.text === undefined : !channel.abilities(sender.state, conversation).actions.typing) return nothing;

  const source = (drafts && draft.text) || "";
  const text =
    draft.format === "markdown" && source ? await gate.parseMarkdown(closeMarkdown(source)) : plainText(source);
  const hasText = !isBlank(text.text);
  const typedKey = redisKey(`typed:${requestId}`);
  if (!hasText && (await redis.exists(typedKey))) return nothing;
  // The channel's limit is per chat, however many streams write there.
  const turnKey = redisKey(`draft-turn:${sender.id}:${conversation.id}`);
  if (!(await redis.set(turnKey, 1, "PX", Math.ceil(timing.draftEveryMs * 0.9), "NX"))) return nothing;
  // The renewals of an earlier `typing` would count towards the same limit, and outlast the stream.
  await endTyping(runtime, [conversation.id]);

  const until = deadline - timing.commandDeadlineMs * MARGIN;
  const chat = chatOf(runtime, sender, conversation, () => Date.now() < until);
  const signal = AbortSignal.timeout(Math.max(0, Math.floor(until - Date.now())));
  let outcome: ActionOutcome | undefined;
  if (hasText) {
    outcome = await channel.showDraft?.(chat, { id: draftIdOf(draft.options.turn ?? requestId), text }, signal);
  } else {
    await redis.set(typedKey, 1, "PX", Math.ceil(traits.typingLastsMs * timing.typingRenewal * 0.75));
    outcome = await channel.showTyping(chat, await latestOf(context), signal);
  }
  if (outcome?.kind === "unauthorized") await handleFailure(gate, sender, outcome, clock.now());
  // A request to slow down rests this chat's drafts, and holds up no message.
  if (outcome?.kind === "unavailable" && outcome.waitMs) await redis.set(turnKey, 1, "PX", Math.ceil(outcome.waitMs));
  return hasText && outcome?.kind === "done" ? { messages: [], drafted: true } : nothing;
}

/** Positive, within 31 bits, and the same for every draft of a stream or a turn. */
const draftIdOf = (id: string) => (createHash("sha256").update(id).digest().readUInt32BE() >>> 2) + 1;
