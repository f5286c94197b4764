import {
  type Adapter,
  type AdapterPostableMessage,
  type Author,
  type ChatInstance,
  defaultEmojiResolver,
  type EmojiValue,
  type FetchOptions,
  type FormattedContent,
  type RawMessage,
  type StreamChunk,
  type StreamOptions,
  stringifyMarkdown,
  type WebhookOptions,
} from "chat";
import type { Message, SendMessageBody } from "../generated/types.ts";
import { Switchboard } from "../node.ts";
import { isOver } from "../turns/lease.ts";
import { type TurnStreamOptions, turnStream } from "../turns/stream.ts";
import { report, type Turn } from "../turns/turn.ts";
import { type TurnWebhook, turnWebhook } from "../turns/webhook.ts";
import { Dispatcher, type Run } from "./dispatch.ts";
import { decodeThread, encodeThread, NAME, type Thread, toAuthor, toChatMessage } from "./incoming.ts";
import { isSamePost, toContent, toContents, withEmoji } from "./outgoing.ts";

export interface SwitchboardAdapterOptions extends TurnStreamOptions {
  /** By default one that reads `SWITCHBOARD_URL` and `SWITCHBOARD_KEY`. */
  client?: Switchboard;
  /** The secret of an endpoint that is pushed turns. With it nothing is claimed: mount `bot.webhooks.switchboard`. */
  secret?: string | string[];
}

export const createSwitchboardAdapter = (options: SwitchboardAdapterOptions = {}) => new SwitchboardAdapter(options);

/** Runs a Chat SDK bot on turns. A thread is a conversation, and what a handler posts there belongs to its turn. */
export class SwitchboardAdapter implements Adapter<Thread, Message> {
  readonly name = NAME;
  userName = NAME;
  readonly #sb: Switchboard;
  readonly #options: SwitchboardAdapterOptions;
  readonly #dispatcher: Dispatcher;
  #webhook: TurnWebhook | undefined;
  #stop: () => Promise<unknown> = async () => {};

  constructor(options: SwitchboardAdapterOptions = {}) {
    this.#sb = options.client ?? new Switchboard();
    this.#options = { history: 0, ...options };
    this.#dispatcher = new Dispatcher(this.#sb, this);
  }

  async initialize(chat: ChatInstance): Promise<void> {
    this.userName = chat.getUserName();
    const handler = (turn: Turn) => this.#dispatcher.handleTurn(chat, turn);
    const { secret } = this.#options;
    if (secret) {
      this.#webhook = turnWebhook(this.#sb, handler, { ...this.#options, secret });
      this.#stop = this.#webhook.drain;
      return;
    }
    const turns = turnStream(this.#sb, handler, this.#options);
    await turns.ready;
    const [stopped, onError] = [new AbortController(), (error: unknown) => report(this.#options, error)];
    this.#dispatcher.followReactions(chat, stopped.signal).catch(onError);
    void turns.done.catch(onError).finally(() => stopped.abort());
    this.#stop = turns.drain;
  }

  async disconnect(): Promise<void> {
    await this.#stop();
  }

  async handleWebhook(request: Request, options?: WebhookOptions): Promise<Response> {
    return (
      this.#webhook?.(request, options) ??
      new Response("This adapter claims its turns. Give it a `secret` to have them pushed.", { status: 400 })
    );
  }

  /** Makes a send, as part of the running handler's turn if it is to that thread. */
  async #within(
    threadId: string,
    send: (conversation: string, run: Run) => Promise<Message>,
  ): Promise<RawMessage<Message>> {
    const [{ conversation }, running] = [decodeThread(threadId), this.#dispatcher.running.getStore()];
    const run: Run = running?.turn?.conversation.id === conversation ? running : {};
    try {
      const raw = await send(conversation, run);
      return { id: raw.id, threadId, raw };
    } catch (error) {
      run.isRefused = true;
      throw error;
    }
  }

  #send(threadId: string, send: SendMessageBody): Promise<RawMessage<Message>> {
    const body = { ...send, fallback: "auto" as const };
    return this.#within(threadId, async (conversation, { turn, posted = [], isAction }) => {
      const outside = () => this.#sb.messages.send(conversation, body);
      if (!turn) return outside();

      const index = posted.findIndex(({ content }) => isSamePost(content, send.content));
      if (index >= 0) return posted.splice(index, 1)[0] as Message;
      return turn.say(body).catch((error) => (isAction && isOver(error) ? outside() : Promise.reject(error)));
    });
  }

  async #post(threadId: string, post: AdapterPostableMessage, options: Omit<SendMessageBody, "content"> = {}) {
    const sent: RawMessage<Message>[] = [];
    for (const content of await toContents(this.#sb, post))
      sent.push(await this.#send(threadId, { content, ...options }));
    return sent as [RawMessage<Message>, ...RawMessage<Message>[]];
  }

  async postMessage(threadId: string, post: AdapterPostableMessage): Promise<RawMessage<Message>> {
    return (await this.#post(threadId, post)).at(-1) as RawMessage<Message>;
  }

  postChannelMessage(channelId: string, post: AdapterPostableMessage) {
    return this.postMessage(channelId, post);
  }

  async reply(threadId: string, messageId: string, post: AdapterPostableMessage): Promise<RawMessage<Message>> {
    return (await this.#post(threadId, post, { reply_to: messageId })).at(-1) as RawMessage<Message>;
  }

  async scheduleMessage(threadId: string, post: AdapterPostableMessage, { postAt }: { postAt: Date }) {
    // It belongs to no turn, so it goes whatever the person writes meanwhile.
    const sent = await this.#dispatcher.running.run({}, () =>
      this.#post(threadId, post, { send_at: postAt.toISOString() }),
    );
    const cancel = async () => void (await Promise.all(sent.map(({ id }) => this.#sb.messages.unsend(id))));
    return { scheduledMessageId: sent[0].id, channelId: threadId, postAt, raw: sent[0].raw, cancel };
  }

  async stream(
    threadId: string,
    chunks: AsyncIterable<string | StreamChunk>,
    { signal }: StreamOptions = {},
  ): Promise<RawMessage<Message>> {
    async function* pieces() {
      for await (const chunk of chunks)
        yield withEmoji(typeof chunk === "string" ? chunk : chunk.type === "markdown_text" ? chunk.text : "");
      // The Chat SDK ends an aborted stream as if it were whole.
      signal?.throwIfAborted();
    }
    return this.#within(threadId, (conversation, { turn, isAction }) =>
      this.#sb.messages.stream(conversation, pieces(), {
        format: "markdown",
        ...(turn &&
          !isAction && {
            turn: turn.claim,
            ends_turn: false,
            signal: turn.signal,
          }),
      }),
    );
  }

  async editMessage(threadId: string, id: string, post: AdapterPostableMessage): Promise<RawMessage<Message>> {
    return { id, threadId, raw: await this.#sb.messages.edit(id, { content: toContent(post), fallback: "auto" }) };
  }

  async deleteMessage(_: string, id: string): Promise<void> {
    await this.#sb.messages.unsend(id);
  }

  async addReaction(threadId: string, message: string, emoji: EmojiValue | string): Promise<void> {
    await this.#send(threadId, { content: { type: "reaction", message, emoji: defaultEmojiResolver.toGChat(emoji) } });
  }

  async removeReaction(threadId: string, message: string): Promise<void> {
    await this.#send(threadId, { content: { type: "reaction", message, emoji: "" } });
  }

  /** Not every sender can show typing, and no bot should fail for that. */
  async startTyping(threadId: string): Promise<void> {
    await this.#sb.conversations.typing(decodeThread(threadId).conversation, {}, { maxRetries: 0 }).catch(() => {});
  }

  async markAsRead(threadId: string): Promise<void> {
    await this.#sb.conversations.markRead(decodeThread(threadId).conversation);
  }

  async fetchMessages(threadId: string, { cursor, direction, limit = 50 }: FetchOptions = {}) {
    const { conversation } = decodeThread(threadId);
    const [isForward, size] = [direction === "forward", Math.min(limit, 100)];
    const page = await (isForward && !cursor
      ? this.#oldest(conversation, size)
      : this.#sb.messages.list(conversation, { limit: size, [isForward ? "before" : "after"]: cursor }));
    const found = page.data.toReversed();
    const shown = found.filter(({ status, edit_of }) => !edit_of && !["queued", "failed", "unsent"].includes(status));
    const { contact } = await this.#sb.conversations.get(conversation);
    const writers = new Map<string, Author>();
    for (const id of new Set(shown.flatMap(({ direction, from }) => (direction === "in" ? (from ?? contact) : []))))
      writers.set(id, toAuthor(await this.#sb.contacts.get(id)));
    const messages = shown.map((raw) =>
      toChatMessage(this.#sb, threadId, (raw.direction === "in" && writers.get(raw.from ?? contact)) || this.#self(), [
        raw,
      ]),
    );
    return { messages, nextCursor: page.has_more ? found.at(isForward ? -1 : 0)?.id : undefined };
  }

  /** The list can be entered only at its newest end. */
  async #oldest(conversation: string, size: number) {
    const page = { data: [] as Message[], has_more: false };
    for await (const message of this.#sb.messages.list(conversation, { limit: 100 })) {
      if (page.data.push(message) > size) page.has_more = page.data.shift() !== undefined;
    }
    return page;
  }

  #self(): Author {
    return { userId: NAME, userName: this.userName, fullName: this.userName, isBot: true, isMe: true };
  }

  async fetchThread(id: string) {
    const conversation = await this.#sb.conversations.get(decodeThread(id).conversation);
    return {
      id,
      channelId: id,
      channelName: conversation.title,
      isDM: conversation.kind === "direct",
      metadata: { ...conversation },
    };
  }

  parseMessage(raw: Message) {
    const threadId = encodeThread({ kind: raw.from ? "group" : "direct", conversation: raw.conversation });
    return toChatMessage(
      this.#sb,
      threadId,
      raw.direction === "out" ? this.#self() : toAuthor({ id: raw.from ?? raw.conversation }),
      [raw],
    );
  }

  readonly encodeThreadId = encodeThread;
  readonly decodeThreadId = decodeThread;
  readonly channelIdFromThreadId = (threadId: string) => threadId;
  readonly isDM = (threadId: string) => decodeThread(threadId).kind === "direct";
  readonly renderFormatted = (content: FormattedContent) => stringifyMarkdown(content);
}
