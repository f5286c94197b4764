import { randomUUID } from "node:crypto";
import { untilConnected } from "@switchboard/shared/redis/redis";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { addWork } from "@switchboard/shared/runtime/streams";
import { subscribe } from "@switchboard/shared/runtime/subscription";
import { type Answer, type Answers, COMMAND_STREAM, type Envelope } from "./command.ts";
import { commandMetrics } from "./metrics.ts";

export interface GateClient {
  /** Gives nothing if no answer came by the deadline. The command may still have been accepted, or be later. */
  ask(command: Envelope["command"]): Promise<Answer | undefined>;
  close(): void;
}

export async function connectToGate(runtime: Runtime): Promise<GateClient> {
  const answerTo = runtime.redisKey(`answers:${randomUUID()}`);
  const waiting = new Map<number, (answer: Answer | undefined) => void>();
  let lastSerial = 0;
  const metrics = runtime.config.metricsPort ? commandMetrics(runtime) : undefined;

  const subscriber = subscribe(runtime, answerTo, (text) => {
    for (const [serial, answer] of JSON.parse(text) as Answers) waiting.get(serial)?.(answer);
  });
  try {
    await untilConnected(subscriber.redis);
    // No command may go out before its answer can be heard.
    await subscriber.redis.subscribe(answerTo);
  } catch (error) {
    subscriber.close();
    throw error;
  }

  const submit = createBatcher({
    maxItems: 100,
    run: (envelopes: Envelope[]) => addWork(runtime, COMMAND_STREAM, envelopes).then(() => envelopes),
  });

  return {
    ask: (command) =>
      new Promise((resolve) => {
        const serial = ++lastSerial;
        const { commandDeadlineMs, changeDeadlineMs } = runtime.timing;
        // An edit or an unsend is answered from its lane, and counts in that backlog.
        const measure = "message" in command ? undefined : metrics?.asked();
        const finish = (answer?: Answer) => {
          clearTimeout(timer);
          if (answer?.queued) {
            timer = setTimeout(finish, changeDeadlineMs);
          } else {
            if (waiting.delete(serial)) measure?.(answer !== undefined);
            resolve(answer);
          }
        };
        let timer = setTimeout(finish, commandDeadlineMs);
        waiting.set(serial, finish);
        submit({ command, answerTo, serial, deadline: Date.now() + commandDeadlineMs }).catch(() => finish());
      }),
    close() {
      subscriber.close();
      for (const finish of waiting.values()) finish(undefined);
    },
  };
}
