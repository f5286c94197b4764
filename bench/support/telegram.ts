import { serveJson } from "./http.ts";

interface Bot {
  updates: object[];
  confirmed?: number;
  waitingPoll?: () => void;
}

interface Parameters {
  offset?: number;
  limit?: number;
  timeout?: number;
  chat_id: number;
  text: string;
}

const PAGE = 100;

function endPoll(bot: Bot) {
  if (bot.waitingPoll) queueMicrotask(bot.waitingPoll);
  bot.waitingPoll = undefined;
}

/**
 * A Bot API that checks nothing but `waitSeconds`, which may turn a send away. A token is a bot's number, a colon and
 * anything.
 */
export async function startTelegram(
  onSend: (person: number, text: string) => void,
  waitSeconds: (bot: number, person: number) => number = () => 0,
) {
  const bots = new Map<number, Bot>();
  let lastMessageId = 0;

  const server = await serveJson<Parameters>(
    (path, { offset = 0, limit = PAGE, timeout = 0, chat_id, text }, answer) => {
      const id = Number.parseInt(path.slice("/bot".length), 10);
      const succeed = (result: unknown) => answer({ ok: true, result });
      if (path.endsWith("/sendMessage")) {
        const retry_after = waitSeconds(id, chat_id);
        if (retry_after)
          return answer(
            { ok: false, error_code: 429, description: "Too Many Requests", parameters: { retry_after } },
            429,
          );
        onSend(chat_id, text);
        succeed({ message_id: ++lastMessageId, date: 1, chat: { id: chat_id, type: "private" }, text });
      } else if (path.endsWith("/getUpdates")) {
        const bot = bots.get(id) ?? { updates: [] };
        bots.set(id, bot);
        bot.confirmed = offset;
        const answerPoll = () => succeed(bot.updates.slice(offset, offset + Math.min(limit, PAGE)));
        if (bot.updates.length > offset) return answerPoll();
        const timer = setTimeout(() => endPoll(bot), timeout * 1000).unref();
        bot.waitingPoll = () => {
          clearTimeout(timer);
          answerPoll();
        };
      } else {
        succeed({ id, is_bot: true, first_name: `Bot ${id}`, username: `bench${id}_bot` });
      }
    },
  );

  return {
    ...server,
    polledBots: () => bots.size,
    confirmedUpdates: () => [...bots.values()].reduce((sum, bot) => sum + (bot.confirmed ?? 0), 0),
    write(botId: number, person: number, text: string, group?: number) {
      const bot = bots.get(botId);
      if (!bot) throw new Error(`Nobody polls bot ${botId}`);
      const from = { id: person, is_bot: false, first_name: `Person ${person}` };
      const message = {
        message_id: ++lastMessageId,
        date: 1,
        from,
        chat: group ? { id: group, type: "supergroup", title: "Crowd" } : { ...from, type: "private" },
        text,
      };
      bot.updates.push({ update_id: bot.updates.length, message });
      endPoll(bot);
    },
  };
}
