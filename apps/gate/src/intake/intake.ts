import { type Answer, type Answers, COMMAND_STREAM, type Envelope } from "@switchboard/shared/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role } from "@switchboard/shared/runtime/runtime";
import { consumeWork } from "@switchboard/shared/runtime/work-stream";
import { isContention, isOutage, isUniqueViolation } from "@switchboard/shared/store/database";
import { createWriter } from "@switchboard/shared/store/transaction";
import { InFlight } from "@switchboard/shared/util/async";
import { createBatcher } from "@switchboard/shared/util/batcher";
import { groupBy } from "@switchboard/shared/util/collections";
import { admit, type Gate } from "./admit.ts";

const MAX_COMMANDS_IN_HAND = 5000;

/** Reads commands, has them judged in batches, and answers their callers. */
export function startIntake(gate: Gate): Role {
  const { runtime } = gate;
  const warn = warnSparingly(runtime.log, "A command could not be judged; its caller will learn that from Postgres");
  const inHand = new InFlight();

  const judge = createWriter({
    write: (envelopes: Envelope[]) =>
      admit(
        gate,
        envelopes.map(({ command }) => command),
      ),
    appOf: ({ command }) => command.scope.app_id,
  });

  const publish = createBatcher({
    async run(answered: { envelope: Envelope; answer: Answer }[]) {
      const byCaller = groupBy(answered, ({ envelope }) => envelope.answerTo);
      await Promise.all(
        [...byCaller].map(([channel, batch]) => {
          const answers: Answers = batch.map(({ envelope, answer }) => [envelope.serial, answer]);
          return runtime.redis.publish(channel, JSON.stringify(answers));
        }),
      );
      return answered;
    },
  });

  /** Gives no answer when the outcome is open: only Postgres knows whether a commit that failed took effect. */
  async function decide(envelope: Envelope): Promise<Answer | undefined> {
    while (Date.now() < envelope.deadline) {
      try {
        const answer = await judge(envelope);
        if (answer) return answer;
      } catch (error) {
        // Lost a race, to another gate or to the caller giving up. The next look sees the winner's rows.
        if (isUniqueViolation(error) || isContention(error)) continue;
        if (isOutage(error) || runtime.redis.status !== "ready") throw error;
        runtime.log.error({ err: error, request_id: envelope.command.requestId }, "A command met an unexpected fault");
        return { messages: [], refusal: errors.internal().refusal };
      }
    }
    return undefined;
  }

  async function handle(envelope: Envelope) {
    const answer = await decide(envelope);
    if (answer) await publish({ envelope, answer });
  }

  const commands = consumeWork<Envelope>(runtime, COMMAND_STREAM, {
    hasRoom: () => inHand.size < MAX_COMMANDS_IN_HAND,
    take(envelopes) {
      for (const envelope of envelopes) inHand.add(handle(envelope).catch(warn));
    },
  });

  return {
    async stop() {
      await commands.stop();
      await inHand.finished();
    },
  };
}
