import type { History } from "../history.ts";
import type { Random } from "../random.ts";
import { type Exchange, startMockServer } from "./mock-server.ts";

type Call = Exchange<{ offset?: number; timeout?: number; chat_id: number; text: string }>;

interface Bot {
  /** Those not yet confirmed. */
  updates: { update_id: number; message: object; onConfirmed?(): void }[];
  waiting?: { call: Call; timer: NodeJS.Timeout };
}

interface ChannelFailure {
  kind: "429" | "5xx" | "lose" | "hang";
  /** Of the calls. */
  share: number;
  hangMs: number;
}

export type Telegram = Awaited<ReturnType<typeof startTelegram>>;

/** The bots of the app that echoes are numbered from 1. */
export const BOTS = 6;
export const TURNS_BOT = BOTS + 1;
export const BROADCAST_BOT = BOTS + 2;

const PAGE = 100;
const failure = (error_code: number, description: string) => ({ ok: false, error_code, description });

/** A Bot API that forgets confirmed updates and allows one poll at a time, as the real one does. */
export async function startTelegram({ shown, spoilt, polls, turns, broadcasts }: History, random: Random) {
  const bots = new Map<number, Bot>();
  let lastId = 0;
  let trouble: ChannelFailure | undefined;

  function endPoll(bot: Bot, status = 200, answer: object = { ok: true, result: bot.updates.slice(0, PAGE) }) {
    clearTimeout(bot.waiting?.timer);
    bot.waiting?.call.answer(status, answer);
    bot.waiting = undefined;
  }

  function poll(call: Call, id: number, by: string) {
    const bot = bots.get(id) ?? { updates: [] };
    bots.set(id, bot);
    polls.push({ bot: id, by, at: Date.now() });
    endPoll(bot, 409, failure(409, "Conflict: terminated by other getUpdates request"));
    const { offset = 0, timeout = 0 } = call.body;
    for (const { update_id, onConfirmed } of bot.updates) if (update_id < offset) onConfirmed?.();
    bot.updates = bot.updates.filter(({ update_id }) => update_id >= offset);
    bot.waiting = { call, timer: setTimeout(endPoll, timeout * 1000, bot) };
    if (bot.updates.length > 0) endPoll(bot);
  }

  function send({ body: { chat_id, text }, answer }: Call, bot: number, by: string) {
    (bot === TURNS_BOT ? turns.shown : bot === BROADCAST_BOT ? broadcasts.shown : shown).push({
      person: chat_id,
      text,
      by,
      at: Date.now(),
    });
    const result = { message_id: ++lastId, date: 1, chat: { id: chat_id, type: "private" }, text };
    // A slow answer means that a fault nearly always finds calls in flight.
    setTimeout(answer, random.between(10, 60), 200, { ok: true, result });
  }

  function serve(call: Call) {
    const [, bot, method] = /^\/bot(\d+):.*\/(\w+)$/.exec(call.path) ?? [];
    const by = String(call.headers["chaos-caller"]);
    const id = Number(bot);
    if (method === "sendMessage") send(call, id, by);
    else if (method === "getUpdates") poll(call, id, by);
    else call.answer(200, { ok: true, result: { id, is_bot: true, first_name: "Bot", username: `chaos${id}_bot` } });
  }

  function misbehave(call: Call, { kind, hangMs }: ChannelFailure) {
    if (kind === "429")
      return call.answer(429, { ...failure(429, "Too Many Requests"), parameters: { retry_after: 1 } });
    if (call.path.endsWith("/sendMessage")) spoilt.push(call.body.text);
    const spoil = {
      "5xx": () => call.answer(502, failure(502, "Bad Gateway")),
      lose: call.reset,
      hang: () => setTimeout(call.reset, hangMs),
    }[kind];
    // The caller cannot tell whether the call took effect, so half of them do.
    if (random.chance(0.5)) spoil();
    else if (kind !== "hang") serve({ ...call, answer: spoil });
    else serve({ ...call, answer: (status, value) => setTimeout(call.answer, hangMs, status, value) });
  }

  const server = await startMockServer((call: Call) =>
    trouble && random.chance(trouble.share) ? misbehave(call, trouble) : serve(call),
  );

  return {
    ...server,
    polledBots: () => bots.size,
    setTrouble(next?: ChannelFailure) {
      trouble = next;
    },
    write(botId: number, person: number, text: string, onConfirmed?: () => void) {
      const bot = bots.get(botId);
      if (!bot) throw new Error(`Nobody polls bot ${botId}`);
      const from = { id: person, is_bot: false, first_name: `Person ${person}` };
      const message = { message_id: ++lastId, date: 1, from, chat: { ...from, type: "private" }, text };
      bot.updates.push({ update_id: lastId, message, onConfirmed });
      if (bot.waiting) queueMicrotask(() => endPoll(bot));
    },
  };
}
