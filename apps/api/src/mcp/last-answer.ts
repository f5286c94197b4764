import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { Exchange, Fields } from "./tool.ts";

// An answer can be lost after the bookmark has moved. A model that calls again to move on sends the same arguments as
// one that never got the answer, so something else has to show that a call is a repeat.

const KEPT_SECONDS = 24 * 3600;

interface LastAnswer {
  /** Digests of the call's arguments and of its JSON-RPC id. */
  args: string;
  rpcId: string;
  /** Whether the call before it had another id. A script that always sends one id means nothing by it. */
  hasOwnId: boolean;
  events: string[];
  has_more: boolean;
}

const nameOf = ({ redisKey }: Runtime, { caller }: Exchange) => redisKey(`mcp-last-answer:${caller.key.id}`);

/** The key's last answer from `wait_for_event` if this call repeats it, and a way to keep this call's own. */
export async function recallAnswer(exchange: Exchange, { again, wait: _, ...given }: Fields) {
  const { runtime } = exchange.services;
  const name = nameOf(runtime, exchange);
  // Without Redis, calls go on from the bookmarks. One that asks for the last answer must not skip it in silence.
  const kept = await runtime.redis.get(name).catch((error) => (again ? Promise.reject(error) : null));
  const last = kept ? (JSON.parse(kept) as LastAnswer) : undefined;
  const args = digest(JSON.stringify([given.after, given.type, given.idempotency_key]));
  const rpcId = digest(JSON.stringify(exchange.rpcId ?? null));
  const isResent = last?.hasOwnId && last.rpcId === rpcId;
  const isRepeat = again || (last?.args === args && (given.idempotency_key || isResent));

  return {
    repeated: isRepeat && last?.events.length ? last : undefined,
    async keep(events: string[], has_more: boolean) {
      const answer: LastAnswer = {
        args,
        rpcId,
        hasOwnId: last !== undefined && last.rpcId !== rpcId,
        events,
        has_more,
      };
      await runtime.redis.set(name, JSON.stringify(answer), "EX", KEPT_SECONDS).catch(() => {});
    },
  };
}
