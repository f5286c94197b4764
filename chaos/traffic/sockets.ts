import { setTimeout as sleep } from "node:timers/promises";
import { startSimulator } from "@switchboard/simulator";
import { type SocketHistory, withoutMention } from "../history.ts";
import type { Random } from "../random.ts";
import { type Access, type ApiEvent, call } from "./api.ts";
import { startMockServer } from "./mock-server.ts";

const PEOPLE = 6;
const GREETING = "Hello";
/** Between two messages, on average. */
const GAP_MS = 120;

interface Chat {
  name: string;
  /** Where its person writes, and where its screen is read. */
  writeAt: string;
  readAt: string;
  fields: object;
}

export type Sockets = Awaited<ReturnType<typeof startSockets>>;

/** Slack and Discord as the simulator plays them, each with a few direct chats and a thread. */
export async function startSockets({ written, shown }: SocketHistory, random: Random) {
  const simulator = await startSimulator({ port: 0, floodLimits: false });
  async function ask<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await fetch(simulator.url + path, { method, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return (await response.json()) as T;
  }
  const roots: string[] = [];
  const chats: Chat[] = [];
  const screenOf = async ({ readAt }: Chat) =>
    (await ask<{ data: { from: string; text: string }[] }>("GET", `${readAt}/chat`)).data.filter(
      ({ from }) => from === "bot",
    );

  async function connect(app: Access, channel: string, noun: string, idPrefix: string) {
    const { id, bot_token, app_token } = await ask<{ id: string; bot_token: string; app_token?: string }>(
      "POST",
      noun,
      {},
    );
    const root = `${noun}/${id}`;
    roots.push(root);
    await call(app, "/v1/senders", { channel, bot_token, app_token });
    while ((await ask<{ sockets: number }>("GET", root)).sockets === 0) await sleep(50);

    const at = (person: number) => `${root}/people/${idPrefix}${100 + person}`;
    for (let person = 0; person < PEOPLE; person++)
      chats.push({ name: `${channel} ${person}`, writeAt: at(person), readAt: at(person), fields: {} });
    const { id: thread } = await ask<{ id: number }>("POST", `${at(0)}/messages`, {
      text: "Lunch",
      channel: "general",
    });
    chats.push({
      name: `${channel} thread`,
      writeAt: at(0),
      readAt: `${root}/people/channel-general`,
      fields: { channel: "general", thread, mention: true },
    });
  }

  return {
    url: simulator.url,
    stop: () => simulator.stop(),
    change: (changes: object) => Promise.all(roots.map((root) => ask("PATCH", root, changes))),

    /** Everyone is greeted before the faults, since Discord cannot recover a stranger's first message. */
    async start(app: Access) {
      const { url } = await startMockServer<ApiEvent>((post) =>
        post.answer(200, { reply: withoutMention(post.body.data.message?.content.text ?? "") }),
      );
      await call(app, "/v1/webhook_endpoints", { url, events: ["message.received"] });
      await connect(app, "slack", "/workspaces", "U");
      await connect(app, "discord", "/servers", "");
      for (const chat of chats) {
        await ask("POST", `${chat.writeAt}/messages`, { text: GREETING, ...chat.fields });
        while ((await screenOf(chat)).length === 0) await sleep(20);
      }
    },

    async write(durationMs: number) {
      for (const end = Date.now() + durationMs; Date.now() < end; await sleep(random.between(0, 4 * GAP_MS))) {
        const chat = chats[random.between(0, chats.length - 1)] as Chat;
        for (let burst = random.between(1, 3); burst > 0; burst--) {
          await ask("POST", `${chat.writeAt}/messages`, {
            text: `${written.push({ chat: chat.name }) - 1}`,
            ...chat.fields,
          });
        }
      }
    },

    async readScreens() {
      shown.length = 0;
      for (const chat of chats)
        for (const { text } of await screenOf(chat)) if (text !== GREETING) shown.push({ chat: chat.name, text });
    },
  };
}
