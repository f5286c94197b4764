import { actAsHolder, extendLease, releaseLease } from "@switchboard/core/turns/lease";
import { readTurnPage } from "@switchboard/core/turns/rows";
import { idSchema } from "@switchboard/shared/contract/ids";
import { SECOND } from "@switchboard/shared/contract/limits";
import { Claim, Extension, Release, Turn, TurnAnswer } from "@switchboard/shared/contract/turns";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import * as v from "valibot";
import { staffFields } from "../auth/needs.ts";
import { waitField } from "../events/wait.ts";
import { pageFields, pageOf } from "../http/paging.ts";
import { type Call, route } from "../http/route.ts";
import { noteClaim } from "../trace/polls.ts";
import { answerTurn, getTurn, present, presentOne } from "./answer.ts";

/** A stack trace is welcome as an `error`, and its start is what is kept. */
const MAX_ERROR_CHARACTERS = 1000;

/** These routes are safe to repeat as they are, so the key's record is written after the effect. */
const remember = <T extends object>({ idempotency, commit }: Call, answer: T) =>
  idempotency ? commit(async () => answer) : answer;

/** For turns whose claim nobody will read, so that they need not wait out their lease. */
export async function giveBack(runtime: Runtime, scope: Scope, turns: { id: string }[]): Promise<void> {
  for (const { id } of turns) {
    await transact(runtime, (tx) => actAsHolder(tx, scope, id, (lease) => releaseLease(lease, {})));
  }
}

const claimTurns = route({
  route: "POST /v1/turns/claim",
  name: "claimTurns",
  needs: ["send"],
  summary: "Take the conversations that have waited longest for an answer. Each is yours until you answer it",
  body: Claim,
  answer: v.strictObject({ data: v.array(Turn) }),
  async handle(call) {
    const { runtime, caller, body, turnWaits } = call;
    const { wait = 0, limit = 1, lease_seconds = 120, merge_window_ms = 1000, on_start = false } = body;
    const { history = 20, history_of = "conversation" } = body;
    noteClaim(call, wait);
    const wanted = { ...caller.scope, merge_window_ms, on_start };
    const terms = { history, history_of, lease_seconds, endpoint_id: null };
    const signal = call.signal();
    const turns = await turnWaits.claim(wanted, terms, limit, wait * SECOND, signal);
    const data = await present(runtime, turns);
    await call.wait?.confirm().catch(async (refusal) => {
      await giveBack(runtime, caller.scope, turns);
      throw refusal;
    });
    // A process that is stopping still answers. Any other abort means that the client has gone.
    if (!signal.aborted || call.stopping.aborted) return remember(call, { data });
    await giveBack(runtime, caller.scope, turns);
    return remember(call, { data: [] });
  },
});

const answer = route({
  route: "POST /v1/turns/{id}/answer",
  name: "answerTurn",
  needs: ["send"],
  alsoNeeds: staffFields,
  summary: "End a turn with a reply, or with none. It is refused if the contact has written since",
  body: TurnAnswer,
  answer: Turn,
  handle: async (call) => remember(call, await presentOne(call, await answerTurn(call))),
});

const extendTurn = route({
  route: "POST /v1/turns/{id}/extend",
  name: "extendTurn",
  needs: ["send"],
  summary: "Renew a turn's lease, by default for as long as it was claimed for",
  body: Extension,
  answer: Turn,
  async handle(call) {
    const { runtime, caller, id, body } = call;
    const turn = await transact(runtime, (tx) =>
      actAsHolder(tx, caller.scope, id, (lease) => extendLease(lease, body.lease_seconds)),
    );
    return remember(call, await presentOne(call, turn));
  },
});

const releaseTurn = route({
  route: "POST /v1/turns/{id}/release",
  name: "releaseTurn",
  needs: ["send"],
  summary: "Give a turn back, so that its messages can be claimed again. With `error` it counts as a failed attempt",
  body: Release,
  answer: Turn,
  async handle(call) {
    const { runtime, caller, id, body } = call;
    const error = body.error?.slice(0, MAX_ERROR_CHARACTERS).toWellFormed();
    const options = { delaySeconds: body.delay_seconds, error };
    const turn = await transact(runtime, (tx) =>
      actAsHolder(tx, caller.scope, id, (lease) => releaseLease(lease, options)),
    );
    return remember(call, await presentOne(call, turn));
  },
});

const showTurn = route({
  route: "GET /v1/turns/{id}",
  name: "getTurn",
  needs: ["read", "send"],
  summary: "One turn. `wait` holds until it is no longer open, which is the signal to stop working on it",
  query: v.object(waitField),
  answer: Turn,
  async handle(call) {
    const { id, query, turnWaits } = call;
    const read = () => getTurn(call);
    const turn = await (query.wait ? turnWaits.untilClosed(id, read, query.wait * SECOND, call.signal()) : read());
    return presentOne(call, turn);
  },
});

const listTurns = route({
  route: "GET /v1/turns",
  name: "listTurns",
  needs: ["read"],
  summary: "Turns, newest first. In a list their `history` is empty",
  query: v.object({
    ...pageFields,
    status: v.optional(Turn.entries.status),
    conversation: v.optional(idSchema("conv")),
  }),
  answer: pageOf(Turn),
  async handle({ runtime, caller: { scope }, query, pageRoom, signal }) {
    const { data, has_more } = await readTurnPage(runtime, scope, query, { pageRoom, signal });
    const withoutHistory = data.map((turn) => ({ ...turn, history: 0 }));
    return { data: await present(runtime, withoutHistory), has_more };
  },
});

export const turnRoutes = [claimTurns, answer, extendTurn, releaseTurn, showTurn, listTurns];
