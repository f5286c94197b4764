// Wake-ups for requests that wait. One names an app and mode that may have a turn to claim, or a turn that is no
// longer open. They carry no state, so a lost one only costs the time until the next sweep.
import type { Runtime } from "@switchboard/shared/runtime/runtime";

export const turnsTopic = ({ redisKey }: Runtime) => redisKey("turns");

export async function announce(runtime: Runtime, names: string[]): Promise<void> {
  if (names.length > 0) await runtime.redis.publish(turnsTopic(runtime), [...new Set(names)].join(" "));
}
