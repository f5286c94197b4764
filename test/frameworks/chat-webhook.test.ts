import { createMemoryState } from "@chat-adapter/state-memory";
import { Switchboard } from "@switchboard/client";
import { createSwitchboardAdapter } from "@switchboard/client/chat";
import { Chat } from "chat";
import { expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { subscribe } from "../support/receiver.ts";

const cluster = useCluster();

test("with a secret, a Chat SDK bot answers the turns that are pushed to its webhook, and no unsigned one", async () => {
  const { app, person } = await cluster.chat();
  const post = async (headers, body) =>
    (await bot.webhooks.switchboard(new Request("http://localhost/", { method: "POST", headers, body }))).status;
  const { endpoint } = await subscribe(app, (_, __, { headers, raw }) => post(headers, raw), {
    ack_timeout_seconds: 60,
  });
  const client = new Switchboard({ url: cluster.url, key: app.key });
  const switchboard = createSwitchboardAdapter({ client, secret: endpoint.secret, drainMs: null });
  const bot = new Chat({ userName: "shop", adapters: { switchboard }, state: createMemoryState(), logger: "silent" });
  bot.onNewMention((thread, { text }) => thread.post(`Heard: ${text}`));
  onTestFinished(() => bot.shutdown());

  await person.say("Tea");
  expect((await person.next()).text).toBe("Heard: Tea");
  expect(await post({}, "{}")).toBe(401);
});
