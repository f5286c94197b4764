import type { FetchingStrategyOptions, SessionInfo } from "@discordjs/ws";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { pause, within } from "@switchboard/shared/util/async";
import type { APIGatewayBotInfo, GatewayDispatchPayload } from "discord-api-types/v10";
import type { ChannelFailure } from "../channel.ts";
import { BudgetSpent, Trouble } from "../socket/inbox.ts";
import type { Opening } from "../socket/listen.ts";
import { toFailure } from "./failures.ts";
import type { Call } from "./rest.ts";

/** Guilds; messages and reactions, in servers and in direct chats; and what messages say. */
const INTENTS = [0, 9, 10, 12, 13, 15].reduce((all, bit) => all | (1 << bit), 0);
/** Any code but 1000 and 1001 leaves the session for the next poller to resume. */
const KEEP_SESSION = 4200;
const REFUSALS: Record<number, string> = {
  4004: "token_refused",
  4010: "too_many_servers",
  4011: "too_many_servers",
  4013: "intent_missing",
  4014: "intent_missing",
};
/** An invalid sequence, and a session that has timed out. */
const SESSION_OVER = [4007, 4009];

/** Discord resets the token after 1,000 identifies in a day. */
const IDENTIFIES = { unpaced: 50, spare: 50 };

/**
 * Waits until this bot may identify. The count is Discord's own, so it holds however often a poller dies. Once more than a few
 * are spent, the rest are spread over what is left of the day.
 */
async function spendIdentify({ session_start_limit: limit }: APIGatewayBotInfo, signal: AbortSignal): Promise<void> {
  if (!limit || limit.total - limit.remaining < IDENTIFIES.unpaced) return;
  if (limit.remaining <= IDENTIFIES.spare) {
    const waitMs = Math.min(Math.max(limit.reset_after, SECOND), 10 * MINUTE);
    throw new BudgetSpent({
      kind: "unavailable",
      reason: "The bot has used up the day's connections to Discord",
      waitMs,
    });
  }
  await pause(limit.reset_after / (limit.remaining - IDENTIFIES.spare), signal);
}

interface Handlers {
  /** `session` resumes after this event. */
  onDispatch(payload: GatewayDispatchPayload, session: SessionInfo | null): void;
  onEnd(failure: ChannelFailure, isSessionOver: boolean): void;
}

/** One connection, with none of the library's reconnections: those would go on from events that are not stored yet. */
export async function openGateway(
  call: Call,
  token: string,
  resumed: SessionInfo | undefined,
  { onDispatch, onEnd }: Handlers,
  onClose: Opening["onClose"],
  signal: AbortSignal,
): Promise<void> {
  const {
    WebSocketShard,
    WebSocketShardEvents: Events,
    DefaultWebSocketManagerOptions,
  } = await import("@discordjs/ws");
  const info = await call<APIGatewayBotInfo>("GET", "/gateway/bot");
  if (info.kind !== "ok") throw new Trouble(toFailure(info));
  if (!resumed) await spendIdentify(info.result, signal);
  if (signal.aborted) return;
  let session = resumed ?? null;
  let hasEnded = false;
  function end(code?: number) {
    if (hasEnded) return;
    hasEnded = true;
    const refusal = REFUSALS[code ?? 0];
    onEnd(
      refusal
        ? { kind: "unauthorized", reason: refusal }
        : { kind: "unavailable", reason: `The socket closed${code ? ` with ${code}` : ""}` },
      !session || SESSION_OVER.includes(code ?? 0),
    );
  }
  const options = {
    ...DefaultWebSocketManagerOptions,
    token,
    intents: INTENTS,
    shardCount: 1,
    gatewayInformation: info.result,
  } as FetchingStrategyOptions;
  const shard = new WebSocketShard(
    {
      options,
      // The library asks this before it connects again, so leaving it unanswered stops that.
      retrieveSessionInfo: () => (hasEnded ? new Promise<never>(() => {}) : session),
      updateSessionInfo(_, next) {
        session = next;
        if (!next) end();
      },
      waitForIdentify: async () => {},
    },
    0,
  );
  onClose(() => {
    hasEnded = true;
    return within(2 * SECOND, shard.destroy({ code: KEEP_SESSION }));
  });
  shard.on(Events.Dispatch, (payload) => onDispatch(payload, session && { ...session, sequence: payload.s }));
  shard.on(Events.Closed, end);
  shard.on(Events.Error, () => {});
  // On a dead line, the library waits half a minute for the close that it has asked for.
  shard.on(Events.Debug, (line) => line.includes("Destroying shard") && queueMicrotask(end));
  shard.connect().catch(() => end());
}
