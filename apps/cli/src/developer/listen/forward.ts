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
  const headers = { "service-listen": "true" };
  return postEvent(
    agent,
    { url, body, secrets: [secret], version, delivery, headers, now, timeoutMs: TIMEOUT_MS },
    signal,
  );
}

function adviceOn({ status_code: status = 0, failure }: Attempted["attempt"]): string {
  if (failure) return failure.startsWith("refused") ? "Start the handler, or check --forward-to. " : "";
  if (status === 401 || status === 403) return "Does the handler verify with this run's secret? ";
  if (status === 404 || status === 405) return "Is the path in --forward-to the handler's? ";
  return status < 400 ? "Redirects are not followed: give --forward-to the final address. " : "";
}

/** What `turnWebhook` answers to a message that comes without a turn. */
const NEEDS_TURNS = 428;

/** Posts an event once and shows how that went. A person is told only once of a failure that repeats as `lastResult`. */
export async function attemptOnce(
  handler: Handler,
  event: SwitchboardEvent,
  number: number,
  { terminal, signal }: Session,
  lastResult?: string,
) {
  const { attempt, accepted } = await post(handler, event, signal);
  signal.throwIfAborted();
  const { status_code: status } = attempt;
  const result = attempt.failure ?? String(status);
  const record = { type: "attempt", event: event.id, number, delivered: Boolean(accepted), ...attempt };
  const line = `${timeOfDay()} ${event.id}   handler: ${result}`;
  const said = attempt.response ? ` ${quote(attempt.response.slice(0, 200))}` : "";
  if (accepted) terminal.print(record, `${line} in ${attempt.duration_ms} ms`);
  else if (result === lastResult || status === NEEDS_TURNS) terminal.print(record);
  else terminal.print(record, `${line}${said}. ${adviceOn(attempt)}Retrying.`);
  return { status, accepted, result };
}

/** Posts an event until the handler answers 2xx, or asks for turns in place of messages. */
export async function forward(handler: Handler, event: SwitchboardEvent, session: Session) {
  let lastResult: string | undefined;
  for (let number = 1; ; number++) {
    const { status, accepted, result } = await attemptOnce(handler, event, number, session, lastResult);
    if (accepted || (status === NEEDS_TURNS && event.type === "message.received")) return { status, accepted };
    lastResult = result;
    await pause(Math.min(retryDelayMs(number), MAX_DELAY_MS), session.signal);
  }
}
