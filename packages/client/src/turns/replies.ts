import type { Switchboard } from "../client.ts";
import type { Message, SendMessageBody, TurnObject } from "../generated/types.ts";
import { type Sendable, toSend } from "../send.ts";
import { Draft } from "./draft.ts";
import { isOver } from "./lease.ts";

/** About a minute of retries. Giving up would mean running the handler again. */
const PATIENCE = { maxRetries: 9 };

const isBlank = (text: string) => text.trim() === "";

/** Models write markdown, so that is what a bare string is here. */
function toBody(what: Sendable): SendMessageBody {
  const send: SendMessageBody = toSend(what);
  const { content } = send;
  return typeof content === "string" ? { ...send, content: { type: "text", text: content, format: "markdown" } } : send;
}

/** All that one turn shows the person, one request at a time and in the order that it was asked for. */
export class Replies {
  readonly #sb: Switchboard;
  readonly #turn: string;
  readonly #conversation: string;
  #last: Promise<unknown> = Promise.resolve();
  /** The text that is being streamed, and whether its request made it the answer. */
  #streaming: { draft: Draft; isSent: Promise<boolean> } | undefined;

  constructor(sb: Switchboard, turn: TurnObject) {
    this.#sb = sb;
    this.#turn = turn.id;
    this.#conversation = turn.conversation.id;
  }

  /** Not every sender can show typing, and a draft shows more. */
  typing(state: "on" | "off"): void {
    if (this.#streaming) return;
    void this.#inOrder(() => this.#sb.conversations.typing(this.#conversation, { state }, { maxRetries: 0 }));
  }

  /** What was streamed before it becomes a message of its own, so that the person reads them in that order. */
  say(what: Sendable): Promise<Message> {
    const preamble = this.dropDraft();
    if (!isBlank(preamble)) void this.#send(preamble, false);
    return this.#send(what, false);
  }

  /** Ends the turn, in silence if there is nothing to say. */
  async answer(what: Sendable | undefined): Promise<void> {
    this.dropDraft();
    if (what && !(typeof what === "string" && isBlank(what))) return void (await this.#send(what, true));
    this.typing("off");
    await this.#inOrder(() => this.#sb.turns.answer(this.#turn, {}, PATIENCE));
  }

  /** Shows the pieces as they come, and ends the turn with them. Gives false, and ends nothing, if there were none. */
  async stream(pieces: AsyncIterable<string>, signal: AbortSignal): Promise<boolean> {
    for await (const piece of pieces) {
      signal.throwIfAborted();
      if (typeof piece !== "string") throw new TypeError("Each piece of a streamed answer must be a string.");
      this.#streaming ??= this.#beginDraft();
      this.#streaming.draft.add(piece);
    }
    signal.throwIfAborted();
    const streaming = this.#streaming;
    if (!streaming || isBlank(streaming.draft.text)) return false;
    this.#streaming = undefined;
    this.#last = streaming.isSent;
    streaming.draft.finish();
    // A request can break while a tool runs. A turn takes one answer, so sending the text again cannot double it.
    if (!(await streaming.isSent)) await this.answer(streaming.draft.text);
    return true;
  }

  /** Takes back what is being streamed, and gives its text. */
  dropDraft(): string {
    const draft = this.#streaming?.draft;
    this.#streaming = undefined;
    draft?.drop();
    return draft?.text ?? "";
  }

  /** Whether anything has been sent since the person last wrote, by this turn or by a tool on its own. A notice does not count. */
  async hasSpoken(): Promise<boolean> {
    const { data } = await this.#inOrder(async () => this.#sb.messages.list(this.#conversation, { limit: 20 }));
    return data.find(({ author, turn }) => author !== "system" || turn === this.#turn)?.direction === "out";
  }

  #beginDraft() {
    const draft = new Draft();
    const options = { format: "markdown", turn: this.#turn, ends_turn: true, maxRetries: 0 } as const;
    const request = () => this.#sb.messages.stream(this.#conversation, draft, { ...options, signal: draft.dropped });
    return { draft, isSent: this.#last.then(request).then(() => true, isOver) };
  }

  #send(what: Sendable, ends_turn: boolean): Promise<Message> {
    return this.#inOrder(() =>
      this.#sb.messages.send(this.#conversation, { ...toBody(what), turn: this.#turn, ends_turn }, PATIENCE),
    );
  }

  #inOrder<T>(request: () => Promise<T>): Promise<T> {
    const result = this.#last.then(request);
    this.#last = result.catch(() => {});
    return result;
  }
}
