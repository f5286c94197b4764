import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { AUTO, received, sample } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { useDoor } from "../support/door.ts";
import { png, uploaded } from "../support/files.ts";
import { describeContract } from "./contract-suite.ts";
import { simulatedPhone } from "./phones.ts";

const door = await useDoor(() => cluster.simulator.url);
const cluster = useCluster({
  env: {
    WHATSAPP_ENABLED: "true",
    TELEGRAM_API_ROOT: door.url,
    WHATSAPP_API_ROOT: `${door.url}/graph/v25.0`,
    SLACK_API_ROOT: `${door.url}/slack/api`,
    DISCORD_API_ROOT: `${door.url}/discord/api`,
  },
  roles: [],
});
// Only now does the door lead somewhere.
beforeAll(async () => {
  for (const role of ["poller", "gate", "dispatcher", "api"]) await cluster.start(role);
});

/** All that this file knows of a channel: how to get a chat on it, and how a fault names its call that sends text. */
const CHANNELS = {
  telegram: {
    open: () => cluster.liveChat(),
    textCall: ({ bot }) => ({ bot: bot.username, method: "sendMessage" }),
  },
  imessage: {
    async open() {
      const chat = await cluster.lineChat();
      const url = chat.line.url.replace(cluster.simulator.url, door.url);
      await cluster.connectLine({ ...chat.line, url }, { app: chat.owner });
      return chat;
    },
    textCall: ({ line }) => ({ line: line.id, method: "message/text" }),
  },
  whatsapp: {
    open: () => cluster.numberChat(),
    textCall: ({ number }) => ({ number: number.id, method: "messages" }),
  },
  slack: { open: () => cluster.teamChat("slack"), textCall: ({ aim }) => ({ ...aim, method: "chat.postMessage" }) },
  discord: { open: () => cluster.teamChat("discord"), textCall: ({ aim }) => ({ ...aim, method: "create_message" }) },
};

const PICTURE = png({ width: 40, height: 30 });
const fileId = async ({ app }, bytes) => (await uploaded(app, bytes)).id;
const unsupported = { status: 422, body: { error: { type: "unsupported_content" } } };

/** For each content type, the forms in which an agent may have it. `native` promises that one goes as it is. */
const CONTENTS = {
  text: async () => ["Plain"],
  media: async (chat) => [{ type: "media", file_id: await fileId(chat, PICTURE) }],
  voice: async (chat) => [
    { type: "voice", file_id: await fileId(chat, await sample(cluster, "voice")) },
    { type: "voice", file_id: await fileId(chat, await sample(cluster, "audio")) },
  ],
  buttons: async () => [{ type: "buttons", text: "Tea?", buttons: [{ id: "yes", label: "Yes" }] }],
  reaction: async ({ hello }) => [{ type: "reaction", message: hello.id, emoji: "👍" }],
  async template({ app, sender, number }) {
    const draft = { name: "ready", language: "en_US" };
    const components = [{ type: "body", text: "Your order is ready." }];
    const { status } = await app.post("/v1/templates", {
      sender: sender.id,
      category: "utility",
      components,
      ...draft,
    });
    if (status === 201) {
      await cluster.simulate("POST", `/numbers/${number.id}/templates/ready`, { event: "APPROVED" });
      await app.nextEvent("template.status_changed", ({ data }) => data.template.status === "approved");
    }
    return [{ type: "template", ...draft }];
  },
};

describe.each(Object.entries(CHANNELS))("%s", (channel, { open, textCall }) => {
  describeContract(channel, async () => {
    const chat = await open();
    return { ...chat, phone: await simulatedPhone(chat.person) };
  });

  async function start() {
    const chat = await open();
    const { app, conversation, person } = chat;
    const phone = async () => (await person.chat()).data;
    return {
      ...chat,
      phone,
      hello: (await received(app, 1))[0],
      can: (await app.get(`/v1/capabilities?conversation=${conversation}`)).body,
      texts: async () => (await person.received()).map(({ text }) => text),
      /** As the agent under test sends everything. */
      async send(content, more = {}) {
        const answer = await app.send(conversation, content, { ...AUTO, ...more });
        expect(answer.status, answer.text).toBe(202);
        const message = await app.outcome(answer.body.id);
        expect(message.error).toBeUndefined();
        return message;
      },
    };
  }

  describe("faults", () => {
    test("never shows a message twice when the answer to its send is lost", async () => {
      const chat = await start();
      await cluster.fault({ ...textCall(chat), mode: "lose_answer" });
      const { body } = await chat.app.send(chat.conversation, "Once", AUTO);
      await chat.send("Next");
      expect(await cluster.faultsLeft()).toBe(0);
      expect(await chat.texts()).toEqual(["Once", "Next"]);
      const { error } = await chat.app.outcome(body.id);
      expect([undefined, "delivery_unknown"]).toContain(error && (error.channel_code ?? error.type));
    });

    test("keeps messages queued while connections are refused, then shows each once, in order", async () => {
      const { app, conversation, texts } = await start();
      onTestFinished(door.open);
      await door.shut();
      const ids = [];
      for (const text of ["One", "Two"]) ids.push((await app.send(conversation, text, AUTO)).body.id);
      const resting = () => cluster.sql`
        select from lanes where name = ${conversation} and owner is null and due_at > ${new Date(cluster.clock.now())}`;
      await expect.poll(resting).toHaveLength(1);
      expect((await app.get(`/v1/messages/${ids[0]}`)).body.status).toBe("queued");
      await door.open();
      cluster.clock.advance({ seconds: 5 });
      for (const id of ids) expect((await app.outcome(id)).error).toBeUndefined();
      expect(await texts()).toEqual(["One", "Two"]);
    });
  });

  describe("GET /v1/capabilities tells the truth about", () => {
    test("the channel, and names nothing that goes untested here", async () => {
      const { app, can } = await start();
      expect(can).toMatchObject({ channel, window: { open: true } });
      expect(Object.keys(can.content).sort()).toEqual(Object.keys(CONTENTS).sort());
      expect(Object.keys(can.actions).sort()).toEqual(["edit", "read", "reply_to", "typing", "unsend"]);
      const { content, actions } = can;
      expect((await app.get(`/v1/capabilities?channel=${channel}`)).body).toMatchObject({ content, actions });
    });

    test.each(Object.keys(CONTENTS))("%s", async (type) => {
      const chat = await start();
      const contents = await CONTENTS[type](chat);
      async function goes(more) {
        for (const content of contents) {
          const before = await chat.phone();
          const answer = await chat.app.send(chat.conversation, content, more);
          if (answer.status !== 202) {
            expect(answer).toMatchObject(unsupported);
            continue;
          }
          const { error, delivered_as } = await chat.app.outcome(answer.body.id);
          expect([error, delivered_as !== undefined]).toEqual([undefined, more === AUTO]);
          expect(await chat.phone()).not.toEqual(before);
          return true;
        }
        return false;
      }
      const found = (await goes({})) ? "native" : (await goes(AUTO)) ? "fallback" : "unsupported";
      expect(chat.can.content[type]).toBe(found);
    });
  });
});
