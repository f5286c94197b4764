import type { SwitchboardEvent } from "@switchboard/client";
import { type Attempted, postEvent } from "@switchboard/dispatcher/post";
import { retryDelayMs } from "@switchboard/dispatcher/retries";
import { SECOND } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import { pause } from "@switchboard/shared/util/async";
import type { Agent } from "undici";
import { quote, timeOfDay } from "../describe.ts";
import type { Session } from "../run.ts";

export interface Handler {
  agent: Agent;
  url: URL;
  secret: string;
  version: string;
}

const TIMEOUT_MS = 10 * SECOND;
/** The dispatcher backs off to an hour. Someone who has just mended a handler should not wait for that. */
const MAX_DELAY_MS = 5 * SECOND;

function post({ agent, url, secret, version }: Handler, event: SwitchboardEvent, signal: AbortSignal) {
  const now = Date.now();
  const body = JSON.stringify({
    ...event,
    timing: { ...event.timing, delivered_at: iso(now) },
    webhook_status: undefined,
  });
  const delivery = event.id.replace("evt_", "dlv_");
  return postEvent(agent, { url, body, secrets: [secret], version, delivery, now, timeoutMs: TIMEOUT_MS }, signal);
}

function adviceOn({ status_code: status = 0, failure }: Attempted["attempt"]): string {
  if (failure) return failure.startsWith("refused") ? "Start the handler, or check --forward-to. " : "";
  if (status === 401 || status === 403) return "Does the handler verify with this run's secret? ";
  if (status === 404 || status === 405) return "Is the path in --forward-to the handler's? ";
  return status < 400 ? "Redirects are not followed: give --forward-to the final address. " : "";
}

/** Posts an event until the handler answers 2xx. */
export async function forward(handler: Handler, event: SwitchboardEvent, { terminal, signal }: Session) {
  let lastResult: string | undefined;
  for (let number = 1; ; number++) {
    const { attempt, accepted } = await post(handler, event, signal);
    signal.throwIfAborted();
    const result = attempt.failure ?? String(attempt.status_code);
    const record = { type: "attempt", event: event.id, number, delivered: Boolean(accepted), ...attempt };
    const line = `${timeOfDay()} ${event.id}   handler: ${result}`;
    if (accepted) {
      terminal.print(record, `${line} in ${attempt.duration_ms} ms`);
      return { status: attempt.status_code, ...accepted };
    }
    const said = attempt.response ? ` ${quote(attempt.response.slice(0, 200))}` : "";
    // A person is told once of a failure that repeats.
    terminal.print(record, ...(result === lastResult ? [] : [`${line}${said}. ${adviceOn(attempt)}Retrying.`]));
    lastResult = result;
    await pause(Math.min(retryDelayMs(number), MAX_DELAY_MS), signal);
  }
}
