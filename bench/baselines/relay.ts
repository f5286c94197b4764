// The limit: nothing is stored, retried or kept in order.
import type { Update } from "grammy/types";
import { agentClient, jsonClient, type Message, serveSends } from "./edges.ts";
import { runProcess } from "./process.ts";

await runProcess(async ({ telegramUrl, botTokens, agentUrl, port }) => {
  const telegram = jsonClient(telegramUrl);
  const send = ({ bot, chat, text }: Message) =>
    telegram<object>(`/bot${botTokens[bot]}/sendMessage`, { chat_id: chat, text });
  if (!agentUrl) return serveSends(port, send);

  const ask = agentClient(agentUrl);
  botTokens.forEach(async (token, bot) => {
    // Its own connection, so that a poll never waits behind sends.
    const poll = jsonClient(telegramUrl, 1);
    for (let offset = 0; ; ) {
      const { result } = await poll<{ result: Update[] }>(`/bot${token}/getUpdates`, { offset, timeout: 30 });
      for (const { update_id, message } of result) {
        offset = update_id + 1;
        if (message?.text) void ask(message.text).then((text) => send({ bot, chat: message.chat.id, text }));
      }
    }
  });
});
