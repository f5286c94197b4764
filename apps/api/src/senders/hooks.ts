import type { Hooks } from "@switchboard/channels/channel";
import type { HookRequest, Pushed } from "@switchboard/channels/hooks";
import { storePushed } from "@switchboard/core/senders/pushed";
import { findByVendorIds, readSenders, type SenderRow } from "@switchboard/core/senders/senders";
import { setProblem } from "@switchboard/core/senders/status";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { storableText } from "@switchboard/shared/contract/text";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { FastifyInstance } from "fastify";
import type { Services } from "../services/services.ts";
import { limitHooks } from "./hook-limits.ts";

/** Meta documents up to 3 MB. */
const MAX_HOOK_BYTES = 4 * 1024 * 1024;

/** Takes vendors' webhooks. What is answered with 200 is committed: a vendor that hears 200 never sends it again. */
export function mountHooks(server: FastifyInstance, { runtime, channels }: Services): void {
  const { sql, vault, clock } = runtime;
  const limitForgers = limitHooks(server, clock);
  // Calls that come together share one query, so a flood of them takes one connection.
  const findSender = createBatcher({
    async run(ids: Id<"snd">[]) {
      const byId = await readSenders(sql, ids);
      return ids.map((id) => byId.get(id));
    },
  });
  server.route<{ Params: { channel: string; id: string }; Querystring: Record<string, unknown>; Body?: Buffer }>({
    method: ["GET", "POST"],
    url: "/hooks/:channel/:id",
    bodyLimit: MAX_HOOK_BYTES,
    async onRequest(request, reply) {
      reply.header("request-id", request.id);
      request.headers["content-type"] = "application/json";
    },
    async handler({ method, params, headers, query, ip, body = Buffer.alloc(0) }, reply) {
      const sender = await findSender(storableText(params.id) as Id<"snd">);
      const hooks = sender?.channel === params.channel ? channels.get(sender.channel).hooks : undefined;
      const credentials = sender && hooks ? vault.open(sender.credentials) : "";
      const request = { headers, query, body };
      const answer = method === "POST" ? undefined : hooks?.handshake?.(credentials, query);
      const isGenuine = method === "POST" ? hooks?.isGenuine(credentials, request) : answer !== undefined;
      if (!isGenuine) limitForgers(ip);
      if (!sender || !hooks) throw errors.notFound("sender");
      // Where we set the webhook up ourselves, nobody can have mistyped its secret.
      if (method === "POST" && hooks.verifyToken) await showRefusal(runtime, sender, !isGenuine);
      if (!isGenuine) throw errors.hookRefused();
      if (answer !== undefined)
        return reply.type("text/plain; charset=utf-8").header("x-content-type-options", "nosniff").send(answer);
      await storePushed(runtime, await address(runtime, hooks, sender, request));
      return {};
    },
  });
}

/** A mistyped secret passes every other step of connecting, and would leave the sender deaf in silence. */
async function showRefusal({ sql, clock }: Runtime, { id, problem }: SenderRow, isRefused: boolean): Promise<void> {
  if (isRefused === (problem?.code === "webhook_refused")) return;
  const message = "The last webhook call had a wrong signature: connect this sender again with the right `app_secret`.";
  const shown = isRefused ? { code: "webhook_refused" as const, message, since: iso(clock.now()) } : undefined;
  await setProblem(sql, id, shown);
}

/** A vendor may call one address for many senders. Each gets only what its own secret vouches for. */
async function address({ sql, vault }: Runtime, hooks: Hooks, called: SenderRow, request: HookRequest) {
  const pieces = split(hooks, request.body);
  const named = (field: "vendorId" | "vendorAccount") =>
    pieces.flatMap((piece) => storableText(piece[field] ?? "") || []);
  const [ids, accounts] = [named("vendorId"), named("vendorAccount")];
  const others =
    accounts.length === 0 && ids.every((id) => id === called.vendor_id) && called.status !== "banned"
      ? []
      : await findByVendorIds(sql, called.channel, ids, accounts);
  const senders = [...new Map([called, ...others].map((sender) => [sender.id, sender])).values()].filter(
    ({ id, status, credentials }) =>
      status !== "banned" && (id === called.id || hooks.isGenuine(vault.open(credentials), request)),
  );
  const isFor = ({ vendorId, vendorAccount }: Pushed, sender: SenderRow) => {
    if (vendorId !== undefined) return vendorId === sender.vendor_id;
    return vendorAccount === undefined ? sender.id === called.id : vendorAccount === sender.vendor_account;
  };
  return pieces.flatMap((piece) =>
    senders
      .filter((sender) => isFor(piece, sender))
      .map(({ id }) => ({ sender_id: id, payload: storableText(piece.payload) })),
  );
}

function split(hooks: Hooks, body: Buffer): Pushed[] {
  try {
    return hooks.split(body);
  } catch {
    throw errors.invalid("body", "is not a webhook of this channel");
  }
}
