import type { Id } from "@switchboard/shared/contract/ids";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import { type SendItem, sendLane } from "@switchboard/shared/lanes/names";
import type { ConversationIdentity } from "@switchboard/shared/store/conversations";
import type { MessageRow } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";

/** The agent's answer waits behind the removal, so that is not tried for long. */
const REMOVAL_MS = MINUTE;

/** Lets only the first answer to `once` buttons count. It needs no lock: a conversation's entries are stored in turn. */
export class FirstAnswers {
  readonly #taken = new Map<Id<"msg">, { conversation: ConversationIdentity; on?: string }>();

  /** Whether this answer counts. `on` is the channel's id of what was tapped; a typed number has none. */
  take(conversation: ConversationIdentity, message: MessageRow, on?: string): boolean {
    if (!message.plan?.some(({ once }) => once)) return true;
    if (message.answered || this.#taken.has(message.id)) return false;
    this.#taken.set(message.id, { conversation, on });
    return true;
  }

  async store(tx: Transaction): Promise<void> {
    if (this.#taken.size === 0) return;
    const removals = [...this.#taken].flatMap(([answered, { conversation, on }]) => {
      if (!on) return [];
      const { id, app_id, sender_id: sender, recipient } = conversation;
      const notice = { recipient, answered, on, until: tx.now + REMOVAL_MS };
      return { lane: sendLane(app_id, sender, id), item: { sender, notice } satisfies SendItem };
    });
    enqueue(tx, removals);
    await tx.sql`update messages set answered = true where id = any(${[...this.#taken.keys()]}::text[])`;
  }
}
