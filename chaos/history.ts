// All that the checker is told. Times are Unix milliseconds. People's messages are numbered from 0, and the
// number is the text; an echo has the same text, with `.2`, `.3` and so on if it is sent anew.

/**
 * How a person's messages are answered: in the webhook's reply, in the ack of a held turn, or by HTTP: with an
 * idempotency key, without one, or with a key and `send_at`.
 */
export type Route = "reply" | "held" | "keyed" | "unkeyed" | "scheduled";

/** The webhook's `ack_timeout_seconds`. */
export const HOLD_MS = 3000;

export const isByHttp = (route: Route) => route !== "reply" && route !== "held";

interface Written {
  person: number;
  route: Route;
}

/** A message that Telegram put on a person's screen. */
interface Shown {
  person: number;
  text: string;
  at: number;
  /** The process that called. */
  by: string;
}

interface Poll {
  bot: number;
  at: number;
  by: string;
}

/** A `message.received` that reached the webhook. */
interface Post {
  text: string;
  at: number;
  /** Whether the webhook gave its 200 or 202 without a fault. */
  answered: boolean;
}

/** One request to end a held turn, timed as it began. */
export interface Ack {
  text: string;
  at: number;
  /** An answer that is neither a success nor a 503. */
  unexpected?: string;
}

/** One HTTP request to send. Those that repeat an idempotency key have the same text. */
export interface Attempt {
  text: string;
  answer: "accepted" | "not_accepted" | "outcome_open" | "other_503" | "no_answer" | "unexpected";
  /** The message's id, or what was unexpected. */
  detail?: string;
  sendAt?: number;
}

export interface LoggedEvent {
  id: string;
  type: string;
  at: number;
  conversation?: string;
  message?: { id: string; text: string; createdAt: number; error?: string };
  /** Of the whole event but its `timing`, which differs by reader. */
  digest: string;
}

export interface Fault {
  kind: string;
  /** A process like `gate-1` or `replica-3`, or `postgres`, `redis`, `telegram`, `socket` or `webhook`. */
  target: string;
  from: number;
  /** When the target was working again. */
  to: number;
  /** For a replica: whether it was struck as it worked on a turn. */
  inTurn?: boolean;
}

/** A turn as `GET /v1/turns` shows it. */
export interface ReportedTurn {
  id: string;
  status: string;
  /** The numbers of its messages. */
  messages: number[];
  from: number;
  expiresAt: number;
}

/** The second app, whose replicas claim turns. Its people's messages have their own numbers, also from 0. */
export interface TurnHistory {
  /** `confirmedAt` is when a poller told Telegram that it had the message, which it does only after storing it. */
  written: { person: number; at: number; confirmedAt?: number }[];
  shown: Shown[];
  log: LoggedEvent[];
  reported: ReportedTurn[];
}

/** The third app, on Slack and Discord, whose webhook echoes. Its messages have their own numbers too. */
export interface SocketHistory {
  /** `chat` is a direct chat or a thread. */
  written: { chat: string }[];
  /** Each chat's screen at the end, from the top. */
  shown: { chat: string; text: string }[];
  log: LoggedEvent[];
}

/** The third app's broadcasts, on a Telegram bot. Each recipient has a text of their own, and its events are in that app's log. */
export interface BroadcastHistory {
  listed: { person: number; text: string }[];
  shown: Shown[];
  /** The sums of what the API reports in the end. */
  counts: { waiting: number; sent: number; failed: number; skipped: number };
}

export interface History {
  written: Written[];
  shown: Shown[];
  /** The texts of the sends whose answer Telegram withheld, or made a 5xx. */
  spoilt: string[];
  polls: Poll[];
  posts: Post[];
  acks: Ack[];
  attempts: Attempt[];
  /** What the stream gave, over all its connections. */
  stream: LoggedEvent[];
  /** `GET /v1/events`, read after the run. */
  log: LoggedEvent[];
  faults: Fault[];
  /** Processes that ended unasked, or did not end when asked. */
  exits: string[];
  turns: TurnHistory;
  sockets: SocketHistory;
  broadcasts: BroadcastHistory;
}

/** A replica's answer names the messages of its turn, and the time at which its handler finished. */
export const answerText = (numbers: (number | string)[], madeAt: number) =>
  `Answer to ${numbers.join(" ")} at ${madeAt}`;

/** Any other text, such as an apology, answers nothing. */
export function readAnswer(text: string): { numbers: number[]; madeAt: number } {
  const [, numbers, madeAt = 0] = /^Answer to ([\d ]+) at (\d+)$/.exec(text) ?? [];
  return { numbers: numbers?.split(" ").map(Number) ?? [], madeAt: Number(madeAt) };
}

export const numberOf = (text: string) => Number.parseInt(text, 10);

export const isOutcome = ({ type }: LoggedEvent) => type === "message.sent" || type === "message.failed";

export const withoutMention = (text: string) => text.replace(/^@\S+ /, "");
