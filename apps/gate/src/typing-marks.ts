import type { Id } from "@switchboard/shared/contract/ids";
import type { Runtime } from "@switchboard/shared/runtime/runtime";

// While an agent is typing, a Redis key names the request that said so. Whichever gate took that request
// renews the indicator for as long as the key is its own, so any gate can end it.
export const typingKey = ({ redisKey }: Runtime, conversation: Id<"conv">) => redisKey(`typing:${conversation}`);

export async function endTyping(runtime: Runtime, conversations: Id<"conv">[]): Promise<void> {
  if (conversations.length > 0) await runtime.redis.del(conversations.map((id) => typingKey(runtime, id)));
}
