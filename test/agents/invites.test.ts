import { describe, expect, test } from "vitest";
import { AUTO, deliver, received } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });

const CHANNELS = {
  async telegram() {
    const live = await cluster.liveApp();
    return { ...live, person: () => cluster.person(live.bot.username) };
  },
  imessage: () => cluster.lineApp(),
  whatsapp: () => cluster.numberApp(),
};

/** What a phone sends when the link is opened. */
function textOf(link) {
  const [, field, value] = /[?&](start|text|body)=(.+)$/.exec(link);
  if (field !== "start") return decodeURIComponent(value);
  expect(value).toMatch(/^[\w-]{1,64}$/);
  return `/start ${value}`;
}

async function invite({ app, sender }, external_id, more = {}) {
  const answer = await app.post("/v1/invites", { sender: sender.id, external_id, ...more });
  expect(answer.status, answer.text).toBe(201);
  return textOf(answer.body.link);
}

const invited = (app) => app.nextEvent("conversation.started", ({ data }) => data.via === "invite");
const contactsOf = async (app, query = "") => (await app.get(`/v1/contacts?${query}`)).body.data;
const textsOf = async (app, count) => (await received(app, count)).map(({ content }) => content.text);
const closeDoor = ({ app, sender }) => app.patch(`/v1/senders/${sender.id}`, { access: "invited" });
const CHOICES = [
  { id: "yes", label: "Yes" },
  { id: "no", label: "No" },
];
const question = (buttons = CHOICES) => ({ type: "buttons", text: "Pay?", buttons, once: true });

describe.each(Object.entries(CHANNELS))("%s", (channel, open) => {
  test("of two who open an invite, one gets in, and an invite-only sender hears nobody else", async () => {
    const live = await open();
    const { app } = live;
    expect((await closeDoor(live)).body.access).toBe("invited");
    const text = await invite(live, "user-7");
    const people = [live.person(), live.person()];
    await Promise.all(people.map((person) => person.say(text)));
    const { contact } = (await invited(app)).data;
    expect(contact.external_id).toBe("user-7");
    const [guest, late] = Object.values(contact.address).includes(people[0].address) ? people : people.reverse();
    expect((await late.next()).text).toMatch(/already been used/);

    await late.say("Let me in");
    expect((await late.next()).text).toMatch(/by invitation only/);
    await late.say("Please");
    await late.say(`join invite-${"1".repeat(23)}`);
    expect((await late.next()).text).toMatch(/isn't valid/);
    await guest.say("Hello");
    expect(await textsOf(app, 1)).toEqual(["Hello"]);
    expect(await contactsOf(app)).toMatchObject([{ id: contact.id }]);
    expect(await contactsOf(app, "external_id=user-7")).toMatchObject([{ id: contact.id }]);
  });

  test("only the first answer to `once` buttons counts, in one batch and after a restart", async () => {
    const { app, person: newPerson } = await open();
    const person = newPerson();
    await person.say("Hello");
    const conversation = (await app.nextEvent("message.received")).conversation.id;
    await deliver({ app, conversation }, question(), AUTO);
    const { id, buttons } = await person.next();
    const choose = (index) =>
      person.act(
        buttons ? { tap: buttons[index].data ?? buttons[index].label, message: id } : { text: `${index + 1}` },
      );
    await cluster.stopRole("poller");
    await choose(0);
    await choose(1);
    await cluster.start("poller");
    await app.nextEvent("message.received", ({ data }) => data.message.content.type === "button_reply");
    await cluster.stopRole("poller");
    await cluster.start("poller");
    await choose(1);
    await person.say("Bye");
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Bye");
    const heard = (await received(app, 1)).map(({ content }) => content.button_id ?? content.text);
    expect(heard).toEqual(["Hello", "yes", ...(channel === "imessage" ? ["2", "2"] : []), "Bye"]);
  });
});

test("Telegram hears of every tap, and only link buttons stay, also after a failed call", async () => {
  const chat = await cluster.liveChat();
  await deliver(chat, question([...CHOICES, { url: "https://example.com/", label: "Terms" }]));
  const { id, buttons } = await chat.person.next();
  await cluster.fault({ bot: chat.bot.username, method: "editMessageReplyMarkup", mode: "fail" });
  for (const { data } of buttons.slice(0, 2)) await chat.person.act({ tap: data, message: id });
  await expect
    .poll(async () => (await chat.person.chat()).data.find((message) => message.id === id), { timeout: 10_000 })
    .toMatchObject({ buttons: [{ label: "Terms" }], taps: [{ answered: true }, { answered: true }] });
});

test("someone who had written is shut out until they open an invite, however their phone types it", async () => {
  const chat = await cluster.liveChat();
  await closeDoor(chat);
  await chat.person.act({ photo: true });
  expect((await chat.person.next()).text).toMatch(/by invitation only/);
  const code = (await invite(chat, "user-8")).replace("/start ", "");
  await chat.person.say(`Hi! Join ${code.toUpperCase().replaceAll("-", " – ")}.`);
  await chat.person.say("invite 12 friends");
  expect((await invited(chat.app)).data.contact).toMatchObject({ id: chat.contact, external_id: "user-8" });
  expect(await textsOf(chat.app, 2)).toEqual(["Hello", "invite 12 friends"]);
  expect(await cluster.sql`select from files where app_id = ${chat.owner.id}`).toHaveLength(0);
});

test("someone whom the app wrote to first may answer an invite-only sender", async () => {
  const live = await cluster.lineApp({ canStart: true });
  await closeDoor(live);
  const person = live.person();
  const start = { sender: live.sender.id, to: { address: person.address }, content: "Hi" };
  const { id, conversation } = (await live.app.post("/v1/messages", start)).body;
  await live.app.outcome(id);
  await live.app.patch(`/v1/conversations/${conversation}`, { opted_in: true });
  await deliver({ app: live.app, conversation }, "Hi");
  await person.say("Hi yourself");
  expect(await textsOf(live.app, 1)).toEqual(["Hi yourself"]);
});

test("a sandbox invite joins its app, works on no other sender, and goes with its contact", async () => {
  const app = await cluster.sandboxApp();
  const sandbox = { app, sender: (await app.get("/v1/senders")).body.data[0] };
  expect(await closeDoor(sandbox)).toMatchObject({ status: 403, body: { error: { channel_code: "sandbox_sender" } } });
  const [text, spare] = [await invite(sandbox, "user-9"), await invite(sandbox, "user-9")];
  const elsewhere = (await CHANNELS.telegram()).person();
  await elsewhere.say(text);
  expect((await elsewhere.next()).text).toMatch(/isn't valid/);

  const person = cluster.person();
  await person.say(text);
  await person.say("Hello");
  expect((await person.next()).text).toMatch(/You're connected/);
  expect(await textsOf(app, 1)).toEqual(["Hello"]);
  expect((await app.get("/v1/app")).body.allowance.contacts.used).toBe(1);

  await app.delete(`/v1/contacts/${(await invited(app)).data.contact.id}`);
  await person.say(spare);
  expect((await person.next()).text).toMatch(/isn't valid/);
  expect(await cluster.sql`select from invites where external_id = 'user-9'`).toHaveLength(0);
});

test("an invite expires, and is later removed", async () => {
  const live = await CHANNELS.telegram();
  const text = await invite(live, "user-10", { expires_in_seconds: 60 });
  await cluster.clock.advance({ minutes: 2 });
  const person = live.person();
  await person.say(text);
  expect((await person.next()).text).toMatch(/has expired/);
  expect(await contactsOf(live.app)).toEqual([]);
  await cluster.clock.advance({ days: 8 });
  await expect
    .poll(() => cluster.sql`select from invites where external_id = 'user-10'`, { timeout: 10_000 })
    .toHaveLength(0);
});
