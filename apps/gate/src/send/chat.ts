import type { Chat } from "@switchboard/channels/channel";
import type { ConversationFacts } from "@switchboard/core/conversations/facts";
import { type SenderRow, setSenderState } from "@switchboard/core/senders/senders";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Runtime } from "@switchboard/shared/runtime/runtime";

/** Whom a call to the channel is between. */
export function chatOf(
  { vault, sql }: Runtime,
  sender: SenderRow,
  to: Pick<ConversationFacts, "recipient" | "thread" | "topic">,
  mayWrite?: () => boolean,
): Chat {
  return {
    credentials: vault.open(sender.credentials),
    state: sender.state,
    recipient: to.recipient,
    replyAddress: to.thread,
    topic: to.topic,
    mayWrite,
    // If this is lost, the next call or check-up learns it again.
    noteState: (change) => setSenderState(sql, sender.id, { ...sender.state, ...change }).catch(() => {}),
  };
}

// While an agent is typing, a Redis key names the request that said so. Whichever gate took that request
// renews the indicator for as long as the key is its own, so any gate can end it.
export const typingKey = ({ redisKey }: Runtime, conversation: Id<"conv">) => redisKey(`typing:${conversation}`);

export async function endTyping(runtime: Runtime, conversations: Id<"conv">[]): Promise<void> {
  if (conversations.length > 0) await runtime.redis.del(conversations.map((id) => typingKey(runtime, id)));
}
