import { randomInt } from "node:crypto";
import { createChannels } from "@switchboard/channels/channels";
import { connectLine } from "@switchboard/core/senders/lines";
import { toSender } from "@switchboard/core/senders/senders";
import { expect } from "vitest";
import { createPerson, simulatorCall } from "./person.ts";

const newPhone = () => `+1555${randomInt(1_000_000, 10_000_000)}`;

/** What a cluster offers for the channels other than Telegram, which the simulator plays too. */
export function otherChannels(cluster) {
  const simulate = (method, path, body) => simulatorCall(cluster.simulator.url, method, path, body);
  const peopleAt =
    (path) =>
    (address = newPhone()) =>
      createPerson(cluster.simulator.url + path, undefined, address);

  /** With no `app`, a shared sandbox line. */
  async function connect({ url, password }, { app = null, canStart = false } = {}) {
    const channels = createChannels(cluster.runtime.config);
    try {
      const line = { app: app?.id ?? app, url, password, canStart };
      return toSender(await connectLine(cluster.runtime, channels, line), channels);
    } finally {
      await channels.close();
    }
  }

  async function lineApp({ canStart, shared, ...relay } = {}) {
    const owner = await cluster.operatorApp();
    const line = await simulate("POST", "/lines", relay);
    const sender = await connect(line, { app: shared ? null : owner, canStart });
    return { app: shared ? owner.test : owner.live, owner, sender, line, person: peopleAt(`/lines/${line.id}`) };
  }

  async function numberApp(options = {}, app = undefined) {
    const owner = app ?? (await cluster.operatorApp());
    const number = await simulate("POST", "/numbers", options);
    const { phone_number_id, business_account_id, access_token, app_secret } = number;
    const connection = { channel: "whatsapp", phone_number_id, business_account_id, access_token, app_secret };
    const { body: sender } = await owner.live.post("/v1/senders", connection);
    await simulate("POST", `/numbers/${number.id}/webhook`, sender.webhook);
    return { app: owner.live, owner, sender, number, person: peopleAt(`/numbers/${number.id}`) };
  }

  /** An app with a Slack app or a Discord bot whose socket is open. `root` is its team's path on the simulator. */
  async function teamApp(channel) {
    const owner = await cluster.operatorApp();
    const noun = channel === "slack" ? "workspace" : "server";
    const team = await simulate("POST", `/${noun}s`, {});
    const { body: sender } = await owner.live.post("/v1/senders", {
      channel,
      bot_token: team.bot_token,
      app_token: team.app_token,
    });
    const root = `/${noun}s/${team.id}`;
    const state = () => simulate("GET", root);
    await expect.poll(async () => (await state()).sockets, { timeout: 20_000, interval: 25 }).toBe(1);
    const person = (id = `${channel === "slack" ? "U" : ""}${randomInt(1e6, 2 ** 47)}`) => peopleAt(root)(id);
    return { app: owner.live, owner, sender, team, root, state, person, aim: { [noun]: team.id } };
  }

  /** Adds a person who has written "Hello". */
  async function withChat(live) {
    const person = live.person();
    await person.say("Hello");
    const { conversation } = await live.app.nextEvent("message.received");
    return { ...live, newPerson: live.person, person, conversation: conversation.id, contact: conversation.contact };
  }

  return {
    simulate,
    connectLine: connect,
    lineApp,
    numberApp,
    teamApp,
    teamChat: async (channel) => withChat(await teamApp(channel)),
    lineChat: async (options) => withChat(await lineApp(options)),
    numberChat: async (options) => withChat(await numberApp(options)),
  };
}
