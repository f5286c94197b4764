import type { Draft } from "@switchboard/core/commands/command";
import type { Id } from "@switchboard/shared/contract/ids";
import { SECOND } from "@switchboard/shared/contract/limits";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { pause } from "@switchboard/shared/util/async";
import type { Call } from "../../http/route.ts";
import type { Tail } from "./tail.ts";

/** Telegram removes a draft after 30 seconds. */
const RENEW_MS = 20 * SECOND;

/**
 * Offers the gate a draft at every beat, one at a time, until `ended`. A beat with no new text still asks, to learn
 * of a refusal, which is thrown. It resolves only when no draft is under way, so none can follow the message.
 */
export async function keepDrafting(
  { runtime, gate, caller, requestId, id }: Call,
  { format, options }: Pick<Draft, "format" | "options">,
  tail: Tail,
  ended: AbortSignal,
): Promise<void> {
  const { timing, clock } = runtime;
  const to = { conversation: id as Id<"conv"> };
  let shown = { text: "", at: 0 };
  // A body that comes all at once needs no draft.
  await pause(timing.draftEveryMs / 20, ended);
  while (!ended.aborted) {
    const text = tail.read();
    const isShown = text === shown.text && clock.now() - shown.at < RENEW_MS;
    const draft = { text: isShown ? undefined : text, format, options };
    const answer = await gate.ask({ scope: caller.scope, requestId, to, gesture: "draft", draft });
    // The service's own trouble costs a draft, and may be over by the end of the text.
    if (answer?.refusal && answer.refusal.type !== "api_error") throw new ServiceError(answer.refusal);
    if (answer?.drafted) shown = { text, at: clock.now() };
    await pause(timing.draftEveryMs, ended);
  }
}
