import { type Answer, COMMAND_STREAM, type Envelope } from "@switchboard/core/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { isContention, isOutage, isUniqueViolation } from "@switchboard/shared/postgres/database";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role } from "@switchboard/shared/runtime/runtime";
import { addWork, consumeWork } from "@switchboard/shared/runtime/streams";
import type { Worker } from "@switchboard/shared/runtime/worker";
import { InFlight } from "@switchboard/shared/util/async";
import { gateMetrics } from "../metrics.ts";
import { parseAhead } from "../planning/references.ts";
import type { SendLanes } from "../send/handler.ts";
import type { Gate } from "../services.ts";
import { admit, type Submission } from "./admit.ts";
import { admitChange } from "./changes.ts";
import { startGestures } from "./gestures.ts";
import { createStartQueue } from "./start-queue.ts";

const MAX_COMMANDS_IN_HAND = 5000;

/** Reads commands, has them judged, and answers their callers. */
export function startIntake(gate: Gate, lanes: SendLanes, worker: Worker): Role {
  const { runtime } = gate;
  const warn = warnSparingly(runtime.log, "A command could not be judged; its caller will learn that from Postgres");
  const metrics = gateMetrics(runtime);
  const inHand = new InFlight();
  const gestures = startGestures(gate);
  const inTurn = createStartQueue();
  const admitSends = createBatcher({
    run: (batch: Submission[]) => admit(gate, lanes, batch),
    ownerOf: ({ command }) => command.scope.app_id,
  });

  /** One try at a command. It gives no answer if the command must wait for another batch. */
  async function prepare(envelope: Envelope): Promise<() => Promise<Answer | undefined>> {
    const { command } = envelope;
    if ("gesture" in command) return () => gestures.make(command, envelope.deadline);
    if ("sends" in command) {
      const parsed = await parseAhead(gate.parseMarkdown, command.sends);
      const submission: Submission = { command, parsed };
      const submit = async () => (Date.now() < envelope.deadline ? admitSends(submission) : undefined);
      return () => (submission.waitsForAccount ? inTurn(submission.waitsForAccount, submit) : admitSends(submission));
    }
    const parsed = await parseAhead(gate.parseMarkdown, command.edit ? [command.edit] : []);
    return () => admitChange(gate, command, parsed, envelope);
  }

  /** Gives no answer when the outcome is open: only Postgres knows whether a commit that failed took effect. */
  async function decide(envelope: Envelope): Promise<Answer | undefined> {
    let attempt: (() => Promise<Answer | undefined>) | undefined;
    while (Date.now() < envelope.deadline) {
      try {
        attempt ??= await prepare(envelope);
        const answer = await attempt();
        if (answer) return answer;
      } catch (error) {
        if (error instanceof ServiceError) return { messages: [], refusal: error.refusal };
        // Lost a race, to another gate or to the caller giving up. The next look sees the winner's rows.
        if (isUniqueViolation(error) || isContention(error)) continue;
        if (isOutage(error)) throw error;
        runtime.log.error({ err: error, request_id: envelope.command.requestId }, "A command met an unexpected fault");
        return { messages: [], refusal: errors.internal().refusal };
      }
    }
    return undefined;
  }

  async function handle(envelope: Envelope) {
    const answer = await decide(envelope);
    metrics.judged(envelope.command, answer);
    if (answer?.messages[0]?.scheduled) gate.scheduler.look();
    if (!answer) return;
    const terse = { messages: [], accepted: answer.messages.length > 0, refusal: answer.refusal };
    await gate.answer(envelope, "terse" in envelope.command ? terse : answer);
  }

  const commands = consumeWork<Envelope>(runtime, COMMAND_STREAM, {
    hasRoom: () => !worker.standsBy() && inHand.size < MAX_COMMANDS_IN_HAND,
    take(envelopes) {
      // A read that began before this gate stood by.
      if (worker.standsBy()) return inHand.add(addWork(runtime, COMMAND_STREAM, envelopes).catch(warn));
      for (const envelope of envelopes) inHand.add(handle(envelope).catch(warn));
    },
  });

  return {
    async stop() {
      await commands.stop();
      await inHand.finished();
      await gestures.stop();
    },
  };
}
