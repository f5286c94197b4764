import type { Switchboard } from "../client.ts";
import { WebhookError } from "../errors.ts";
import type { MessageReceivedEvent } from "../generated/types.ts";
import { verifyWebhook } from "../webhooks.ts";
import { type Agent, runTurn } from "./run.ts";
import { report, type TurnHandler, type TurnOptions } from "./turn.ts";
import { watchMessages } from "./watch.ts";

interface Lifetime {
  /** For a platform that stops a function once it has answered: it is given the rest of the turn. */
  waitUntil?(work: Promise<unknown>): void;
}

export interface TurnWebhookOptions extends TurnOptions, Lifetime {
  /** The endpoint's secret, or several while you rotate. */
  secret: string | string[];
}

/** The second argument is for a platform that hands each request its own `waitUntil`. */
export type TurnWebhook = (request: Request, context?: Lifetime) => Promise<Response>;

/** Kept back from a hold, at most a fifth of it, for the apology and the ack. */
const MARGIN_MS = 5000;
const NO_HOLD = "This endpoint cannot hold a turn: set its `ack_timeout_seconds`.";

async function holdMsOf(sb: Switchboard, delivery: string): Promise<number> {
  // The service waits 10 seconds for our answer, and tries again by itself.
  const patience = { maxRetries: 0, timeoutMs: 4000 };
  const { webhook_endpoint } = await sb.webhookDeliveries.get(delivery, patience);
  return ((await sb.webhookEndpoints.get(webhook_endpoint, patience)).ack_timeout_seconds ?? 0) * 1000;
}

async function takeHeldTurn(agent: Agent, event: MessageReceivedEvent, delivery: string, holdMs: number) {
  const heldUntil = Date.now() + holdMs;
  const ending = new AbortController();
  void watchMessages(agent.sb, event, ending);
  const burst = event.data.burst ?? [event.data.message];
  await runTurn(agent, { event, burst, ending, timeoutMs: holdMs - Math.min(MARGIN_MS, holdMs / 5) });
  // After that the turn is another replica's, and an ack would let the next begin beside it.
  const leftMs = heldUntil - Date.now();
  if (leftMs > 0) await agent.sb.webhookDeliveries.ack(delivery, {}, { signal: AbortSignal.timeout(leftMs) });
}

/**
 * A webhook that answers 202, runs the handler, sends its answer and acks. The service holds the conversation
 * meanwhile, so any number of replicas need no queue or lock.
 */
export function turnWebhook(sb: Switchboard, handler: TurnHandler, options: TurnWebhookOptions): TurnWebhook {
  return async (request, context) => {
    try {
      const signature = request.headers.get("service-signature");
      const event = await verifyWebhook({ body: await request.arrayBuffer(), signature, secret: options.secret });
      if (event.type !== "message.received") return Response.json({});
      const delivery = request.headers.get("service-delivery");
      const holdMs = delivery ? await holdMsOf(sb, delivery) : 0;
      if (!delivery || !holdMs) {
        report(options, new Error(NO_HOLD));
        return new Response(NO_HOLD, { status: 500 });
      }
      // A turn that fails is not acked, so it is delivered again.
      const work = takeHeldTurn({ sb, handler, options }, event, delivery, holdMs).catch((error) =>
        report(options, error),
      );
      (context?.waitUntil ? context : options).waitUntil?.(work);
      return new Response(null, { status: 202 });
    } catch (error) {
      if (error instanceof WebhookError) return new Response(error.message, { status: 401 });
      report(options, error);
      return new Response("The agent could not begin the turn. Its log says why.", { status: 500 });
    }
  };
}
