import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { type Adapter, type ChatInstance, defaultEmojiResolver, LockError } from "chat";
import type { Switchboard } from "../client.ts";
import type { Message } from "../generated/types.ts";
import type { Turn } from "../turns/turn.ts";
import { encodeThread, NAME, toAuthor, toChatMessage } from "./incoming.ts";
import { readButtonId } from "./outgoing.ts";

const LOCK_RETRY_MS = 200;
const MEMORY_MS = 3_600_000;

/** One call of the bot's handlers. `turn` is gone once they have returned, so what a timer posts later is an ordinary send. */
export interface Run {
  turn?: Turn;
  isRefused?: boolean;
  /** A tap's handler has acted by the time that it posts, so what it says is sent even if the person has written since. */
  isAction?: boolean;
  /** What an earlier attempt at these very messages posted. */
  posted?: Message[];
}

/** Hands turns and reactions to a bot's handlers. */
export class Dispatcher {
  readonly running = new AsyncLocalStorage<Run>();
  readonly #sb: Switchboard;
  readonly #adapter: Adapter;

  constructor(sb: Switchboard, adapter: Adapter) {
    this.#sb = sb;
    this.#adapter = adapter;
  }

  async handleTurn(chat: ChatInstance, turn: Turn): Promise<void> {
    const [adapter, state] = [this.#adapter, chat.getState()];
    const threadId = encodeThread({ kind: turn.conversation.kind, conversation: turn.conversation.id });
    const user = toAuthor(turn.from ?? turn.contact);
    // A post does not end the turn. If the person writes between the last one and the handler's end, the next turn has the
    // answered messages again, and these marks keep them from a second answer.
    const marks = await Promise.all(turn.messages.map(({ id }) => state.get(`${NAME}:${id}`)));
    const versionOf = ({ edited_at, created_at }: Message) => edited_at ?? created_at;
    const fresh = turn.messages.filter((message, index) => marks[index] !== versionOf(message));
    const run = async (messages: Message[], work: () => unknown) => {
      const posted = turn.sent.filter(({ created_at }) => messages.every((it) => versionOf(it) <= created_at));
      const current: Run = { turn, posted, isAction: messages[0]?.content.type === "button_reply" };
      try {
        await this.running.run(current, work);
      } finally {
        current.turn = undefined;
      }
      if (current.isRefused) turn.signal.throwIfAborted();
      else await Promise.all(messages.map((it) => state.set(`${NAME}:${it.id}`, versionOf(it), MEMORY_MS)));
    };

    // In a group the thread is everyone's, and one writer's interruption must not stop another's answer.
    const abort = () => void (turn.from || chat.abortTurn(threadId).catch(() => {}));
    turn.signal.addEventListener("abort", abort);
    try {
      for (const raw of fresh) {
        if (raw.content.type !== "button_reply") continue;
        const action = {
          adapter,
          threadId,
          user,
          raw,
          messageId: raw.content.message,
          ...readButtonId(raw.content.button_id),
        };
        await run([raw], () => chat.processAction(action, undefined));
      }
      const written = fresh.filter(({ content }) => content.type !== "button_reply");
      if (written.length === 0) return;
      const message = toChatMessage(this.#sb, threadId, user, written);
      // A turn that is run again must reach the handler again, so the Chat SDK is not to take it for a repeat.
      await run(written, () =>
        whenUnlocked(() => chat.processMessage(adapter, threadId, message, { deduplicate: false }), turn.signal),
      );
    } finally {
      turn.signal.removeEventListener("abort", abort);
    }
  }

  /** Reactions make no turn. Every replica hears each, and the first to note it handles it. */
  async followReactions(chat: ChatInstance, signal: AbortSignal): Promise<void> {
    for await (const raw of this.#sb.stream({ type: ["reaction.added", "reaction.removed"], signal })) {
      if (!(await chat.getState().setIfNotExists(`${NAME}:${raw.id}`, true, MEMORY_MS))) continue;
      const { conversation, data } = raw;
      const reaction = {
        adapter: this.#adapter,
        threadId: encodeThread({ kind: conversation.kind ?? "direct", conversation: conversation.id }),
        user: toAuthor({ id: data.from ?? conversation.contact }),
        messageId: data.message,
        rawEmoji: data.emoji,
        emoji: defaultEmojiResolver.fromGChat(data.emoji),
        added: raw.type === "reaction.added",
        raw,
      };
      // The Chat SDK logs a handler's error itself.
      void Promise.resolve(chat.processReaction(reaction)).catch(() => {});
    }
  }
}

/** The Chat SDK would drop a message while another writer's turn, or a dead process, has the thread. */
async function whenUnlocked(work: () => unknown, signal: AbortSignal): Promise<unknown> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof LockError)) throw error;
      await sleep(LOCK_RETRY_MS, undefined, { signal });
    }
  }
}
