import type { Answer, Command } from "@switchboard/core/commands/command";
import { answerRepeat, findRecords, hasAnyRecord, recordKey } from "@switchboard/core/idempotency/records";
import { findTaken, toMessage } from "@switchboard/core/messages/messages";
import { errors } from "@switchboard/shared/contract/errors";
import { type Transaction, transactAssuming } from "@switchboard/shared/runtime/transaction";
import { loadContexts } from "../context/lookup.ts";
import { type Buckets, pacing } from "../pacing/buckets.ts";
import { type Parsed, readReferences } from "../planning/references.ts";
import type { SendLanes } from "../send/handler.ts";
import type { Gate } from "../services.ts";
import { judge } from "./judge.ts";
import { idempotencyKeyOf, storeVerdicts } from "./store.ts";
import { lockTurns, markSuperseded, readNamedTurns } from "./turns.ts";
import { type Accepted, isAccepted, type Verdict } from "./verdict.ts";

/** Rendering a huge text takes tens of milliseconds. Past this, the rest of a batch waits for the next. */
export const MAX_JUDGING_MS = 25;

export interface Submission {
  command: Command;
  parsed: Parsed;
  /** Set once the command is found to start a conversation that has to wait for another of this account. */
  waitsForAccount?: string;
}

/**
 * Judges a batch of commands and commits what passes, with one read and one write. A refused or repeated send spends
 * nothing. A command that gets no answer belongs in the next batch, as when its verdict depends on another's.
 */
export function admit(
  { runtime, channels, buckets }: Gate,
  lanes: SendLanes,
  submissions: Submission[],
): Promise<(Answer | undefined)[]> {
  const given = submissions.map(({ command }) => command);
  return transactAssuming(runtime, async (tx) => {
    const [answerToRepeat, references, contexts, named] = await Promise.all([
      readHistory(tx, given),
      readReferences(tx, given),
      loadContexts(tx, channels, given),
      readNamedTurns(tx, given),
    ]);
    const commands = await lockTurns(tx, given, contexts, named);
    await markSuperseded(tx, commands, contexts);
    const answers = new Map<Command, Answer>();
    const verdicts: Verdict[] = [];
    const taken = new Set<string>();
    const began = performance.now();
    for (const [index, submission] of submissions.entries()) {
      const { parsed } = submission;
      const command = commands[index] as Command;
      if (index > 0 && performance.now() - began > MAX_JUDGING_MS) break;
      const repeat = answerToRepeat(command);
      const context = contexts[index];
      if (repeat) answers.set(command, repeat);
      if (repeat || !context) continue;
      const verdict = judge(command, context, { channels, references, parsed });
      const resources = resourcesOf(verdict);
      if (resources.some((resource) => taken.has(resource))) {
        submission.waitsForAccount = verdict.context?.start?.account;
        continue;
      }
      for (const resource of resources) taken.add(resource);
      verdicts.push(verdict);
    }

    await pace(
      tx,
      buckets,
      verdicts.filter(isAccepted).filter(({ context, command }) => !context.lease && !command.replyKey),
    );
    await storeVerdicts(tx, channels, lanes, verdicts);
    for (const { command, messages, refusal } of verdicts)
      answers.set(command, { messages: messages.map(toMessage), refusal });
    return commands.map((command) => answers.get(command));
  });
}

/** What a verdict uses up. One verdict per resource and batch keeps every count exact. */
function resourcesOf(verdict: Verdict): string[] {
  const key = idempotencyKeyOf(verdict.command);
  const spends = isAccepted(verdict)
    ? [verdict.command.replyKey, verdict.context.allowance?.id, verdict.context.start?.account]
    : [];
  return [key && recordKey(key), verdict.context?.turnStates?.[0]?.row.conversation_id, ...spends].filter(
    (resource) => resource !== undefined,
  );
}

/** Refuses sends past their sender's rate. A turn's sends and a webhook's reply have nobody to retry them, and queue instead. */
async function pace(tx: Transaction, buckets: Buckets, accepted: Accepted[]): Promise<void> {
  const draws = accepted.map(({ context, messages }) => pacing(context.conversation, messages.length));
  const waits = await buckets.take(draws);
  tx.afterFailure(() => buckets.giveBack(draws.filter((_, index) => !waits[index])));
  for (const [index, verdict] of accepted.entries()) {
    const waitMs = waits[index];
    if (!waitMs) continue;
    const { refusal } = errors.paced(waitMs, { sender: verdict.context.sender.id });
    Object.assign(verdict, { messages: [], refusal });
  }
}

/**
 * Gives the answer for a command that repeats an earlier one, or that its caller has given up on.
 * Read without locks: a race ends in a unique violation and a second look.
 */
async function readHistory(tx: Transaction, commands: Command[]): Promise<(command: Command) => Answer | undefined> {
  const keys = commands.flatMap((command) => idempotencyKeyOf(command) ?? []);
  const replyKeys = commands.flatMap(({ replyKey }) => replyKey ?? []);
  // A webhook reply's ids are never abandoned, so only its reply key is checked.
  const ids = commands.flatMap(({ sends, replyKey }) => (replyKey ? [] : sends.map(({ id }) => id)));
  const [isRepeated, settled] = await Promise.all([hasAnyRecord(tx, keys), findTaken(tx, replyKeys, ids)]);
  const records = await findRecords(tx.sql, isRepeated ? keys : [], tx.now);

  return (command) => {
    const { replyKey, sends, idempotency } = command;
    const key = idempotencyKeyOf(command);
    const record = key && records.get(recordKey(key));
    if (record && idempotency) return { messages: [], ...answerRepeat(record, idempotency.fingerprint) };
    return (replyKey ? settled.has(replyKey) : sends.some(({ id }) => settled.has(id))) ? { messages: [] } : undefined;
  };
}
