import { validate } from "@switchboard/shared/contract/validate";
import { digest } from "@switchboard/shared/runtime/secrets";
import { transact } from "@switchboard/shared/store/transaction";
import { extend } from "@switchboard/shared/util/collections";
import type { Caller } from "../auth/keys.ts";
import type { Services } from "../services.ts";
import { isSend, noteRefusal } from "../trace/refusals.ts";
import { runOnce } from "./idempotency.ts";
import type { Call, Route } from "./route.ts";

type AnyCall = Call<unknown, unknown, Caller | undefined>;

/** An admitted request, whose query and body are not validated yet. */
type Admitted = Omit<AnyCall, keyof Services | "commit">;

/** Validates a request and runs its route, once per idempotency key. HTTP and MCP both come through here. */
export async function runRoute(services: Services, route: Route, request: Admitted): Promise<unknown> {
  request.id = request.id.trim();
  try {
    return await validateAndRun(services, route, request);
  } catch (fault) {
    if (isSend(route)) noteRefusal(services, request.caller?.scope, request.id, fault);
    throw fault;
  }
}

async function validateAndRun(services: Services, route: Route, request: Admitted): Promise<unknown> {
  const { caller, network, idempotency, requestId } = request;
  const makeCall = (commit: Call["commit"]): AnyCall =>
    Object.assign(extend(services, request), {
      query: route.query && validate(route.query, request.query),
      body: route.body && validate(route.body, request.body),
      commit,
    });
  const plainCommit: Call["commit"] = (effect) => transact(services.runtime, effect);
  if (!idempotency) return route.handle(makeCall(plainCommit));

  const owner = route.keyed && caller ? caller.scope : { app_id: digest(network), livemode: false };
  const once = { owner, idempotency, requestId, route };
  if (!route.throughGate) return runOnce(services.runtime, once, async (commit) => route.handle(makeCall(commit)));
  let call: AnyCall;
  try {
    call = makeCall(plainCommit);
  } catch (error) {
    // An invalid send never reaches the gate, but it uses its key like any other request.
    return runOnce(services.runtime, once, () => Promise.reject(error));
  }
  return route.handle(call);
}
