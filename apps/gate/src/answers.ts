import type { Answer, Answers, ReturnAddress } from "@switchboard/core/commands/command";
import type { Redis } from "@switchboard/shared/redis/redis";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import { groupBy } from "@switchboard/shared/util/collections";

/** Answers callers over pub/sub, with one message for all that a caller is due at once. */
export function createAnswerer(redis: Redis) {
  const publish = createBatcher({
    async run(answered: { to: ReturnAddress; answer: Answer }[]) {
      const byCaller = groupBy(answered, ({ to }) => to.answerTo);
      await Promise.all(
        [...byCaller].map(([channel, batch]) => {
          const answers: Answers = batch.map(({ to, answer }) => [to.serial, answer]);
          return redis.publish(channel, JSON.stringify(answers));
        }),
      );
      return answered;
    },
  });
  return (to: ReturnAddress, answer: Answer) => publish({ to, answer });
}
