import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { KeyHolder } from "../auth/keys.ts";

// A 2025 client cancels a call by a message of its own, which any api may get, and keeps the call's request open.
// Two clients of one key may use the same JSON-RPC id. The worst that comes of it is an event given twice.

/** Longer than any call waits. */
const KEPT_SECONDS = 60;

const nameOf = ({ redisKey }: Runtime, { key }: KeyHolder, rpcId: unknown) =>
  redisKey(`mcp-cancelled:${key.id}:${digest(JSON.stringify(rpcId ?? null))}`);

export async function noteCancelled(runtime: Runtime, caller: KeyHolder, rpcId: unknown): Promise<void> {
  await runtime.redis.set(nameOf(runtime, caller, rpcId), "", "EX", KEPT_SECONDS);
}

/** Without Redis the answer is no: otherwise every call of that outage would give the same events. */
export async function wasCancelled(runtime: Runtime, caller: KeyHolder, rpcId: unknown): Promise<boolean> {
  return (await runtime.redis.del(nameOf(runtime, caller, rpcId)).catch(() => 0)) > 0;
}
