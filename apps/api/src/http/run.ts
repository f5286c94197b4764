import { SECOND } from "@switchboard/shared/contract/limits";
import { validate } from "@switchboard/shared/contract/validate";
import { digest } from "@switchboard/shared/runtime/secrets";
import { transact } from "@switchboard/shared/runtime/transaction";
import { extend } from "@switchboard/shared/util/collections";
import { type Caller, refusalOf } from "../auth/keys.ts";
import { guard } from "../auth/needs.ts";
import type { Services } from "../services/services.ts";
import type { Wait } from "../services/waits.ts";
import { runOnce } from "./idempotency.ts";
import { isSend, noteRefusal } from "./refusals.ts";
import type { Call, Route } from "./route.ts";

type AnyCall = Call<unknown, unknown, Caller | undefined>;

/** An admitted request, whose query and body are not validated yet. */
type Admitted = Omit<AnyCall, keyof Services | "commit" | "wait"> & { bodyBytes: number };

/** A body that took longer than this to arrive may have outlasted its key. */
const SLOW_BODY_MS = SECOND;

/** Validates a request and runs its route, once per idempotency key. HTTP and MCP both come through here. */
export async function runRoute(services: Services, route: Route, request: Admitted): Promise<unknown> {
  request.id = request.id.trim();
  try {
    const pass = route.keyed ? request.caller?.pass : undefined;
    const refusal = pass && performance.now() - pass.shownAt > SLOW_BODY_MS && (await refusalOf(pass));
    if (refusal) throw refusal;
    // Before the idempotency key is looked up, or a repeat would show another key's answer.
    if (request.caller)
      guard(request.caller, route, route.streamed || route.method === "GET" ? request.query : request.body);
    return await validateAndRun(services, route, request);
  } catch (fault) {
    if (isSend(route)) noteRefusal(services, request.caller?.scope, request.id, fault);
    throw fault;
  }
}

async function validateAndRun(services: Services, route: Route, request: Admitted): Promise<unknown> {
  const { caller, network, idempotency, requestId, bodyBytes } = request;
  const makeCall = (commit: Call["commit"]): AnyCall =>
    Object.assign(extend(services, request), {
      query: route.query && validate(route.query, request.query),
      body: route.body && validate(route.body, request.body),
      commit,
    });
  const plainCommit: Call["commit"] = (effect) => transact(services.runtime, effect);
  if (!idempotency) return handle(route, makeCall(plainCommit), bodyBytes);

  const owner = route.keyed && caller ? caller.scope : { app_id: digest(network), livemode: false };
  const once = { owner, idempotency, requestId, route };
  if (!route.throughGate)
    return runOnce(services.runtime, once, async (commit) => handle(route, makeCall(commit), bodyBytes));
  let call: AnyCall;
  try {
    call = makeCall(plainCommit);
  } catch (error) {
    // An invalid send never reaches the gate, but it uses its key like any other request.
    return runOnce(services.runtime, once, () => Promise.reject(error));
  }
  return handle(route, call, bodyBytes);
}

const asksToWait = (input: unknown) => Boolean((input as { wait?: number } | undefined)?.wait);

/** Every wait passes here, where it is counted, and where it is refused if its caller loses access meanwhile. */
async function handle(route: Route, call: AnyCall, bodyBytes: number): Promise<unknown> {
  if (!call.caller || !(route.streamed || asksToWait(call.query) || asksToWait(call.body))) return route.handle(call);
  let wait: Wait;
  try {
    wait = call.waits.begin(call.caller, bodyBytes);
  } catch (fault) {
    // Thousands of refused requests would otherwise leave as many connections behind.
    call.setHeaders({ connection: "close" });
    throw fault;
  }
  try {
    const signal = eitherOf(call.signal(), wait.cut);
    // A loss of access overrules whatever the route ended with, its errors too.
    return await route.handle(Object.assign(call, { wait, signal: () => signal })).finally(wait.confirm);
  } finally {
    wait.end();
  }
}

/** Not `AbortSignal.any`: on Node 20 its signal is never collected while it has a listener, even once aborted. */
function eitherOf(...signals: AbortSignal[]): AbortSignal {
  const either = new AbortController();
  for (const signal of signals) {
    if (signal.aborted) either.abort(signal.reason);
    else signal.addEventListener("abort", () => either.abort(signal.reason));
  }
  return either.signal;
}
