import type { Switchboard } from "../client.ts";
import { WebhookError } from "../errors.ts";
import { verifyWebhook } from "../webhooks.ts";
import { TurnPool } from "./pool.ts";
import { drainOnSignals } from "./shutdown.ts";
import { report, type TurnHandler, type TurnOptions } from "./turn.ts";

interface Lifetime {
  /** For a platform that stops a function once it has answered: it is given the rest of the turn. */
  waitUntil?(work: Promise<unknown>): void;
}

export interface TurnWebhookOptions extends TurnOptions, Lifetime {
  /** The endpoint's secret, or several while you rotate. */
  secret: string | string[];
}

export interface TurnWebhook {
  /** The second argument is for a platform that hands each request its own `waitUntil`. */
  (request: Request, context?: Lifetime): Promise<Response>;
  /** Refuses new turns, and resolves when those in hand are over. After `graceMs` they are given back instead. */
  drain(graceMs?: number): Promise<void>;
}

const NO_HOLD = "This endpoint cannot hold a turn: set its `ack_timeout_seconds`.";
/** `switchboard listen` takes this status as a request for turns. */
const NEEDS_TURNS = 428;

/**
 * A webhook that answers 202 and then runs the handler on the delivery's turn. The service holds the conversation
 * meanwhile, so any number of replicas need no queue or lock.
 */
export function turnWebhook(sb: Switchboard, handler: TurnHandler, options: TurnWebhookOptions): TurnWebhook {
  const pool = new TurnPool({ sb, handler, options });
  // A platform may make a webhook for each request, so signals are listened to only while there are turns in hand.
  let inHand = 0;
  let ignoreSignals = () => {};

  async function take(id: string, context: Lifetime | undefined) {
    // The service waits 10 seconds for our answer, and tries again by itself.
    const turn = await sb.turns.get(id, {}, { maxRetries: 0, timeoutMs: 8000 });
    if (inHand++ === 0) ignoreSignals = drainOnSignals(options, (graceMs) => pool.drain(graceMs));
    const work = pool.take(turn).then(() => --inHand === 0 && ignoreSignals());
    (context?.waitUntil ? context : options).waitUntil?.(work);
  }

  async function webhook(request: Request, context?: Lifetime) {
    try {
      const signature = request.headers.get("service-signature");
      const event = await verifyWebhook({ body: await request.arrayBuffer(), signature, secret: options.secret });
      if (event.type !== "message.received") return Response.json({});
      if (!event.data.turn) {
        // Staff have the conversation, or the message has had its answer.
        if (request.headers.has("service-ack-timeout")) return Response.json({});
        if (!request.headers.has("service-listen")) report(options, new Error(NO_HOLD));
        return new Response(NO_HOLD, { status: NEEDS_TURNS });
      }
      if (pool.isDraining) return new Response("This replica is stopping.", { status: 503 });
      await take(event.data.turn, context);
      return new Response(null, { status: 202 });
    } catch (error) {
      if (error instanceof WebhookError) return new Response(error.message, { status: 401 });
      report(options, error);
      return new Response("The agent could not begin the turn. Its log says why.", { status: 500 });
    }
  }
  return Object.assign(webhook, { drain: (graceMs?: number) => pool.drain(graceMs) });
}
