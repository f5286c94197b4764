import type { Answer, Command } from "@switchboard/shared/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import { recordKey } from "@switchboard/shared/store/idempotency";
import { toMessage } from "@switchboard/shared/store/messages";
import { transact } from "@switchboard/shared/store/transaction";
import type { Buckets, Draw } from "../buckets.ts";
import { type Parsed, readReferences } from "../content/prepare.ts";
import { pacing } from "../rules/pacing.ts";
import type { SendLanes } from "../sending/handler.ts";
import type { Gate } from "../services.ts";
import { noteStale } from "../timing/intake.ts";
import { idempotencyKeyOf, readHistory } from "./history.ts";
import { judge } from "./judge.ts";
import { lookUp } from "./lookup.ts";
import { storeVerdicts } from "./store.ts";
import { lockTurns } from "./turns.ts";
import { type Accepted, isAccepted, type Verdict } from "./verdict.ts";

/** Rendering a huge text takes tens of milliseconds. Past this, the rest of a batch waits for the next. */
const MAX_JUDGING_MS = 25;

export interface Submission {
  command: Command;
  parsed: Parsed;
  /** Set once the command is found to start a conversation that has to wait for another of this account. */
  waitsForAccount?: string;
}

/**
 * Judges a batch of commands and commits what passes, in one transaction. A refused or repeated send spends
 * nothing. A command that gets no answer belongs in the next batch, as when its verdict depends on another's.
 */
export async function admit(
  { runtime, channels, buckets }: Gate,
  lanes: SendLanes,
  submissions: Submission[],
): Promise<(Answer | undefined)[]> {
  const given = submissions.map(({ command }) => command);
  const spent: Draw[] = [];
  try {
    return await transact(runtime, async (tx) => {
      const [answerToRepeat, references, situations] = await Promise.all([
        readHistory(tx, given),
        readReferences(tx, given),
        lookUp(tx, channels, given),
      ]);
      const commands = await lockTurns(tx, given, situations);
      await noteStale(tx.sql, commands, situations);
      const answers = new Map<Command, Answer>();
      const verdicts: Verdict[] = [];
      const taken = new Set<string>();
      const began = performance.now();
      for (const [index, submission] of submissions.entries()) {
        const { parsed } = submission;
        const command = commands[index] as Command;
        if (index > 0 && performance.now() - began > MAX_JUDGING_MS) break;
        const repeat = answerToRepeat(command);
        const situation = situations[index];
        if (repeat) answers.set(command, repeat);
        if (repeat || !situation) continue;
        const verdict = judge(command, situation, { channels, references, parsed });
        const stakes = stakesOf(verdict);
        if (stakes.some((stake) => taken.has(stake))) {
          submission.waitsForAccount = verdict.situation?.start?.account;
          continue;
        }
        for (const stake of stakes) taken.add(stake);
        verdicts.push(verdict);
      }

      await pace(
        buckets,
        verdicts.filter(isAccepted).filter(({ situation, command }) => !situation.lease && !command.replyKey),
        spent,
      );
      await storeVerdicts(tx, channels, lanes, verdicts);
      for (const { command, messages, refusal } of verdicts)
        answers.set(command, { messages: messages.map(toMessage), refusal });
      return commands.map((command) => answers.get(command));
    });
  } catch (error) {
    await buckets.giveBack(spent);
    throw error;
  }
}

/** What a verdict uses up. One verdict per stake and batch keeps every count exact. */
function stakesOf(verdict: Verdict): string[] {
  const key = idempotencyKeyOf(verdict.command);
  const spends = isAccepted(verdict)
    ? [verdict.command.replyKey, verdict.situation.allowance?.id, verdict.situation.start?.account]
    : [];
  return [key && recordKey(key), verdict.situation?.turnState?.row.conversation_id, ...spends].filter(
    (stake) => stake !== undefined,
  );
}

/** Refuses sends past their sender's rate. A turn's sends and a webhook's reply have nobody to retry them, and queue instead. */
async function pace(buckets: Buckets, accepted: Accepted[], spent: Draw[]): Promise<void> {
  const draws = accepted.map(({ situation, messages }) => pacing(situation.route, messages.length));
  const waits = await buckets.take(draws);
  spent.push(...draws.filter((_, index) => !waits[index]));
  for (const [index, verdict] of accepted.entries()) {
    const waitMs = waits[index];
    if (!waitMs) continue;
    const { refusal } = errors.paced(waitMs, { sender: verdict.situation.sender.id });
    Object.assign(verdict, { messages: [], refusal });
  }
}
