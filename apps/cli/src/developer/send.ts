import { randomUUID } from "node:crypto";
import { ConnectionError, type Message, type Switchboard, SwitchboardError } from "@switchboard/client";
import { SECOND } from "@switchboard/shared/contract/limits";
import { pause } from "@switchboard/shared/util/async";
import { CommandError } from "./command-error.ts";
import { type ConnectionOptions, connect } from "./connection.ts";
import { describeRefusal } from "./describe.ts";
import type { Action } from "./run.ts";
import { type ContentOptions, readContent } from "./send-content.ts";

interface SendOptions extends ConnectionOptions, ContentOptions {
  conversation?: string;
  sender?: string;
  to?: string;
  replyTo?: string;
  fallback: boolean;
  timeout: string;
  wait: boolean;
}

const EXIT = { sent: 0, failed: 2, unknown: 3 };
const WHERE = "Name a conversation (conv_...), or give both --sender and --to.";

function readTarget({ conversation, sender, to }: SendOptions, args: string[]) {
  if (sender === undefined && to === undefined) {
    const [id, ...words] = conversation === undefined ? args : [conversation, ...args];
    if (id?.startsWith("conv_")) return { conversation: id, words };
    throw new CommandError("The message has no conversation to go to.", WHERE);
  }
  if (!sender || !to) throw new CommandError(`--${sender ? "to" : "sender"} is missing.`, WHERE);
  if (conversation !== undefined || /^conv_\w{26}$/.test(args[0] ?? "")) {
    throw new CommandError("A conversation cannot be given together with --to.", WHERE);
  }
  return { start: { sender, to: to.startsWith("ct_") ? { contact: to } : { address: to } }, words: args };
}

function readTimeoutMs(typed: string): number {
  const seconds = Number(/^(\d+(?:\.\d+)?)s?$/.exec(typed.trim())?.[1]);
  if (seconds >= 0) return seconds * SECOND;
  throw new CommandError("--timeout is not a number of seconds.", "Give one like --timeout 30.");
}

/** It travels in a header, and an upload adds to it. */
function readIdempotencyKey(typed: string = randomUUID()): string {
  if (/^[ -~]{1,250}$/.test(typed)) return typed;
  throw new CommandError("--idempotency-key is not 1 to 250 ASCII characters.", "Give one like order-1234-shipped.");
}

/** The message once it has left the queue, or as it last stood. It is accepted, so no failure to look is an error. */
async function awaitOutcome(client: Switchboard, queued: Message, timeoutMs: number, signal: AbortSignal) {
  const deadline = Date.now() + timeoutMs;
  let message = queued;
  for (let napMs = 50; message.status === "queued" && Date.now() < deadline; napMs = Math.min(napMs * 2, SECOND)) {
    await pause(Math.min(napMs, deadline - Date.now()), signal);
    signal.throwIfAborted();
    const patience = { maxRetries: 0, timeoutMs: Math.max(deadline - Date.now(), SECOND) };
    message = await client.messages.get(queued.id, patience).catch(() => message);
  }
  return message;
}

/** The request may have been accepted, though no answer says so. */
const isOpen = (error: unknown): error is Error =>
  error instanceof ConnectionError || (error instanceof SwitchboardError && error.status === 500);

export const send: Action<SendOptions> = async (options, { terminal, signal, args }) => {
  const target = readTarget(options, args);
  const timeoutMs = readTimeoutMs(options.timeout);
  const idempotencyKey = readIdempotencyKey(options.idempotencyKey);
  const { client } = await connect(options);
  // A wrong address or key shows here, where it is certain that nothing was sent.
  await client.app.get();
  const body = {
    content: await readContent(client, target.words, { ...options, idempotencyKey }),
    fallback: options.fallback ? ("auto" as const) : undefined,
    reply_to: options.replyTo,
  };

  let message: Message;
  try {
    message = await (target.start
      ? client.messages.start({ ...target.start, ...body }, { idempotencyKey })
      : client.messages.send(target.conversation, body, { idempotencyKey }));
  } catch (error) {
    if (!isOpen(error)) throw error;
    const hint = `It may have been accepted. Repeat it with --idempotency-key ${idempotencyKey}, and it goes out once.`;
    terminal.complain({ type: "connection", message: error.message, hint }, error.message, hint);
    return EXIT.unknown;
  }
  if (options.wait) message = await awaitOutcome(client, message, timeoutMs, signal);

  const { id, status, conversation, delivered_as, error } = message;
  terminal.print(message, `${status} ${id} in ${conversation}`);
  if (delivered_as) terminal.note(`Shown as ${delivered_as.type}: ${delivered_as.reason}`);
  if (error) terminal.note(describeRefusal(error), error.hint);
  if (status === "failed" || status === "unsent") {
    return error?.channel_code === "delivery_unknown" ? EXIT.unknown : EXIT.failed;
  }
  if (status !== "queued" || !options.wait) return EXIT.sent;
  terminal.note(`It is still queued and may yet go out. Watch: switchboard tail --conversation ${conversation}`);
  return EXIT.unknown;
};
