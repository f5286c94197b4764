import { createPerson } from "../support/person.ts";
import { eventually } from "../support/spec.ts";
import { turnsOf } from "../support/turns.ts";

/** Waits until all that the sender was told so far is stored, by way of a direct message that comes after it. */
async function caughtUp(app, person) {
  const text = `Marker ${Math.random()}`;
  await person.say(text);
  await app.nextEvent("message.received", ({ data }) => data.message.content.text === text);
}

function reading(app) {
  const heard = async () =>
    (await app.events("type=message.received")).map(({ data }) => data.message).filter(({ from }) => from);
  return {
    ...turnsOf(app),
    heard,
    heardTexts: async () => (await heard()).map(({ content }) => content.text ?? content.label),
    hears: (text) =>
      app.nextEvent(
        "message.received",
        ({ data }) => (data.message.content.text ?? data.message.content.label) === text,
      ),
    conversations: async () =>
      (await app.get("/v1/conversations?limit=100")).body.data.filter(({ kind }) => kind === "group"),
    verdict: async (id) => (await app.get(`/v1/conversations/${id}/trace`)).body.verdict,
    names: async (id) =>
      (await app.get(`/v1/conversations/${id}/participants`)).body.data
        .map((it) => it.display_name ?? it.address.handle)
        .sort(),
  };
}

/** A bot of an app's own in a new group, by default with privacy mode off. */
export async function openGroup(cluster, settings = {}, options = {}) {
  const live = await cluster.liveApp();
  const { app, bot, sender } = live;
  const set = (changes) => app.patch(`/v1/senders/${sender.id}`, changes);
  await set({ groups: "addressed", wake_words: ["Jeeves"], ...settings });
  const group = await cluster.simulate("POST", "/groups", {
    bot: bot.username,
    title: "Family",
    privacy: false,
    ...options,
  });
  const chat = { ...live, ...reading(app), group, set };
  function member(name, more = {}) {
    const direct = cluster.person(bot.username);
    const act = (action) => direct.act({ group: group.id, name, ...more, ...action });
    return { id: direct.id, direct, act, say: (text, extra = {}) => act({ text, ...extra }) };
  }
  if (settings.groups !== "off") await eventually(chat.conversations).toHaveLength(1);
  const shown = async () => (await cluster.simulate("GET", `/groups/${group.id}/messages`)).data;
  return {
    ...chat,
    member,
    ada: member("Ada"),
    bob: member("Bob"),
    conversation: (await chat.conversations())[0]?.id,
    change: (changes) => cluster.simulate("PATCH", `/groups/${group.id}`, changes),
    caughtUp: () => caughtUp(app, cluster.person(bot.username)),
    shown,
    /** The bot's messages in the group, once there are this many. */
    async sent(count) {
      await eventually(shown).toHaveLength(count);
      return shown();
    },
  };
}

export async function openLineGroup(cluster, settings = {}) {
  const live = await cluster.lineApp();
  const { app, sender, line } = live;
  await app.patch(`/v1/senders/${sender.id}`, { groups: "addressed", wake_words: ["Jeeves"], ...settings });
  function member() {
    const direct = live.person();
    const act = (action) => direct.act({ group: true, ...action });
    return { id: direct.id, direct, act, say: (text, extra = {}) => act({ text, ...extra }) };
  }
  const screen = createPerson(`${cluster.simulator.url}/lines/${line.id}`, undefined, "group");
  return {
    ...live,
    ...reading(app),
    ada: member(),
    bob: member(),
    screen,
    caughtUp: () => caughtUp(app, live.person()),
  };
}
