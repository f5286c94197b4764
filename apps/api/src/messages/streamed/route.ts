import { findRecords } from "@switchboard/core/idempotency/records";
import type { Id } from "@switchboard/shared/contract/ids";
import { Message } from "@switchboard/shared/contract/resources";
import { StreamQuery } from "@switchboard/shared/contract/streamed";
import { digest } from "@switchboard/shared/runtime/secrets";
import { SENDING } from "../../auth/needs.ts";
import { type Call, route } from "../../http/route.ts";
import { REQUEST_MS } from "../../limits.ts";
import { submitSend } from "../submit.ts";
import { keepDrafting } from "./drafting.ts";
import { readText } from "./read-text.ts";
import { Tail } from "./tail.ts";

/** A repeat shows no drafts of a message that has left, and is not refused for what has happened since. */
async function isRepeat({ runtime, caller, idempotency }: Call): Promise<boolean> {
  if (!idempotency) return false;
  const found = await findRecords(runtime.sql, [{ ...caller.scope, key: idempotency.key }], runtime.clock.now());
  return found.size > 0;
}

export const streamMessage = route({
  route: "POST /v1/conversations/{id}/messages/stream",
  name: "streamMessage",
  ...SENDING,
  summary: "Send a text while it is being written. The contact sees it grow, and the body's end makes it one message",
  streamed: true,
  query: StreamQuery,
  status: 202,
  throughGate: true,
  answer: Message,
  async handle(call) {
    const { wait } = call;
    if (!call.bytes || !wait) throw new Error("A streamed message came without its body");
    const { format, ...options } = call.query;
    const isDrafted = !(await isRepeat(call));
    // A turn's text may pause while a tool runs. The turn's lease bounds that, since each beat checks it.
    if (options.turn) call.bytes.setTimeout(REQUEST_MS);
    const tail = new Tail(format === "markdown");
    const ended = new AbortController();
    const refused = new AbortController();
    if (wait.cut.aborted) throw wait.cut.reason;
    wait.cut.addEventListener("abort", () => refused.abort(wait.cut.reason));
    const drafting =
      isDrafted && keepDrafting(call, { format, options }, tail, ended.signal).catch((error) => refused.abort(error));

    const text = await readText(call.bytes, {
      stallMs: options.turn ? REQUEST_MS : call.runtime.timing.textStallMs,
      signal: refused.signal,
      onPiece(piece) {
        wait.hold(Buffer.byteLength(piece));
        tail.add(piece);
      },
    }).finally(() => ended.abort());
    await drafting;
    await wait.confirm();

    const idempotency = call.idempotency && {
      key: call.idempotency.key,
      fingerprint: digest(`${call.idempotency.fingerprint} ${text}`),
    };
    // Its writer cannot know its length beforehand, so a streamed text may always be split.
    const send = { ...options, fallback: "auto" as const, content: { type: "text" as const, text, format } };
    return submitSend({ ...call, idempotency }, { conversation: call.id as Id<"conv"> }, send);
  },
});
