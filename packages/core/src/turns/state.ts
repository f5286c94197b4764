import { type Id, idAfter } from "@switchboard/shared/contract/ids";
import { SECOND } from "@switchboard/shared/contract/limits";
import { scopeOf } from "@switchboard/shared/postgres/scope";
import { isHeld, MAX_ATTEMPTS, type StateRow, statusAt, type TurnRow, type Writer } from "./rows.ts";

/** `sent` shows at most this many of the earlier attempts' messages. */
const MAX_SENT = 100;

/** For a direct chat, this is the conversation's id. */
export const stateKey = (conversation: Id<"conv">, writer?: Writer | null) =>
  writer ? `${conversation}/${writer}` : conversation;

/** What a new turn covers. */
export type Span = Pick<TurnRow, "after_event" | "last_event" | "messages" | "bytes" | "latest_message">;
/** What its holder asked for. */
export type Terms = Pick<TurnRow, "history" | "history_of" | "lease_seconds" | "endpoint_id">;

/**
 * One writer's turns in a conversation, as a state machine. It does no I/O: `lockStates` reads it, and `saveStates` writes it.
 *
 *     open ─┬─► answered ─► superseded, if the answer is dropped before it leaves
 *           ├─► superseded    the person wrote; the holder keeps the lease until it lets go
 *           ├─► taken_over    staff took the conversation, or replied
 *           └─► released, expired, or after five attempts failed
 */
export class TurnState {
  readonly row: StateRow;
  /** The latest turn, unless staff have replied since. */
  turn: TurnRow | undefined;
  readonly changedTurns = new Set<TurnRow>();
  readonly #now: Date;

  constructor(row: StateRow, turn: TurnRow | undefined, now: number) {
    this.row = row;
    this.turn = turn;
    this.#now = new Date(now);
  }

  get key(): string {
    return stateKey(this.row.conversation_id, this.row.writer);
  }

  get holder(): TurnRow | undefined {
    return this.turn && isHeld(this.turn, this.#now.getTime()) ? this.turn : undefined;
  }

  statusOf(turn: TurnRow): TurnRow["status"] {
    return statusAt(turn, this.#now.getTime());
  }

  personWrote(): void {
    const { row, holder } = this;
    row.waiting_since ??= this.#now;
    row.burst_since ??= this.#now;
    row.heard_at = this.#now;
    row.reason = "message";
    row.attempts = 0;
    if (holder?.status === "open") this.change(holder, { status: "superseded" });
  }

  /** A join or an invite, with no message. */
  personStarted(): void {
    if (this.row.waiting_since && this.row.reason !== "started") return;
    Object.assign(this.row, { waiting_since: this.#now, reason: "started" });
  }

  open(span: Span, terms: Terms): TurnRow {
    const { row, turn: previous } = this;
    const now = this.#now.getTime();
    // Written down, so that a process whose clock runs behind does not show two open turns.
    if (previous?.status === "open") this.change(previous, { status: statusAt(previous, Number.POSITIVE_INFINITY) });
    const isRetry = previous && previous.status !== "answered" && previous.after_event === span.after_event;
    const turn: TurnRow = {
      id: idAfter("turn", previous?.id ?? "", now),
      ...scopeOf(row),
      conversation_id: row.conversation_id,
      writer: row.writer,
      status: "open",
      reason: row.reason === "started" && span.messages.length > 0 ? "message" : row.reason,
      attempt: ++row.attempts,
      ...span,
      sent: isRetry ? [...previous.sent, ...previous.sends].slice(-MAX_SENT) : [],
      sends: [],
      answer: null,
      error: null,
      ...terms,
      created_at: this.#now,
      expires_at: new Date(now + terms.lease_seconds * SECOND),
      ended_at: null,
    };
    row.waiting_since ??= this.#now;
    Object.assign(row, { answered_to: span.after_event, turn_id: turn.id, available_at: turn.expires_at });
    Object.assign(row, { burst_since: null, heard_at: null });
    this.turn = turn;
    this.changedTurns.add(turn);
    return turn;
  }

  extend(turn: TurnRow, seconds: number): void {
    this.row.available_at = new Date(this.#now.getTime() + seconds * SECOND);
    this.change(turn, { expires_at: this.row.available_at });
  }

  sent(turn: TurnRow, messages: Id<"msg">[]): void {
    this.change(turn, { sends: [...turn.sends, ...messages] });
  }

  /** With no messages, the turn ends in silence. */
  answer(turn: TurnRow, messages: Id<"msg">[]): void {
    const { row } = this;
    // A turn stays open if a message comes just as its lease ends, and may then be extended.
    const mayHaveMore =
      turn.status === "superseded" || row.heard_at !== null || turn.latest_message !== (turn.messages.at(-1) ?? null);
    this.sent(turn, messages);
    this.change(turn, { status: "answered", answer: messages, ended_at: this.#now });
    Object.assign(row, { answered_to: turn.last_event, reason: "message", attempts: 0, available_at: this.#now });
    row.waiting_since = mayHaveMore ? (row.burst_since ?? this.#now) : null;
  }

  /** The answer of the latest turn never reached the person, so its messages are unanswered again. */
  answerDropped(turn: TurnRow, status: "superseded" | "taken_over"): void {
    this.change(turn, { status });
    this.row.answered_to = turn.after_event;
  }

  /** With an `error`, the attempt counts. A superseded turn keeps its status, and costs its successor nothing. */
  release(turn: TurnRow, { delaySeconds = 0, error }: { delaySeconds?: number; error?: string } = {}): void {
    const { row } = this;
    if (turn.status === "open" && error === undefined) row.attempts--;
    const hasFailed = turn.status === "open" && error !== undefined && row.attempts >= MAX_ATTEMPTS;
    const status = turn.status !== "open" ? turn.status : hasFailed ? "failed" : "released";
    this.change(turn, { status, error: error ?? null, ended_at: this.#now });
    row.available_at = new Date(this.#now.getTime() + (hasFailed ? 0 : delaySeconds * SECOND));
  }

  /** Staff freed the conversation when they took it, but a pushed turn's delivery still waits to hear of its holder. */
  letGo(turn: TurnRow): void {
    if (!turn.ended_at) this.change(turn, { ended_at: this.#now });
  }

  /** Ends a turn with no further attempt. */
  fail(turn: TurnRow, error: string): void {
    if (turn.status === "open") this.row.attempts = MAX_ATTEMPTS;
    this.release(turn, { error });
  }

  takenOver(): void {
    const { holder } = this;
    if (holder) this.change(holder, { status: "taken_over" });
    Object.assign(this.row, { attempts: 0, available_at: this.#now });
    this.rest();
  }

  handedBack(): void {
    this.row.waiting_since ??= this.#now;
    Object.assign(this.row, { reason: "handed_back", attempts: 0 });
  }

  /** Everything up to this event needs no turn, as when staff have replied. */
  settledUpTo(event: string): void {
    this.takenOver();
    this.turn = undefined;
    Object.assign(this.row, { answered_to: event, turn_id: null });
  }

  /** There is nothing to claim until the person writes, or staff hand back. */
  rest(): void {
    Object.assign(this.row, { waiting_since: null, burst_since: null, heard_at: null });
  }

  postpone(ms: number): void {
    this.row.available_at = new Date(this.#now.getTime() + ms);
  }

  change(turn: TurnRow, change: Partial<TurnRow>): void {
    this.changedTurns.add(Object.assign(turn, change));
  }
}
