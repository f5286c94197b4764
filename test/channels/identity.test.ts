import { randomInt } from "node:crypto";
import { describe, expect, test } from "vitest";
import { deliver } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { subscribeForTest } from "../support/deliveries.ts";
import { useDoor } from "../support/door.ts";
import { eventually } from "../support/spec.ts";
import { turnsOf } from "../support/turns.ts";
import { openLine, textsOf } from "./imessage-helpers.ts";
import { heard, pushMessages, settle, WHATSAPP_ON, written } from "./whatsapp-helpers.ts";

const door = await useDoor(() => cluster.simulator.url);
const cluster = useCluster(WHATSAPP_ON);
const TEMPLATE = { type: "template", name: "ready", language: "en" };

async function numberWithTemplate() {
  const live = await cluster.numberApp();
  const { app, sender, number } = live;
  const components = [{ text: "It is ready." }];
  await app.post("/v1/templates", {
    sender: sender.id,
    name: "ready",
    language: "en",
    category: "utility",
    components,
  });
  await cluster.simulate("POST", `/numbers/${number.id}/templates/ready`, { event: "APPROVED" });
  await app.nextEvent("template.status_changed", ({ data }) => data.template.status === "approved");
  async function start(address) {
    const { body } = await app.post("/v1/messages", { sender: sender.id, to: { address }, content: TEMPLATE });
    await app.outcome(body.id);
    return body.conversation;
  }
  return { ...live, start, list: async (what) => (await app.get(`/v1/${what}`)).body.data };
}

test("a send by phone finds the sender's own conversation, though another business knows the person too", async () => {
  const { app, owner, sender, person } = await numberWithTemplate();
  const address = "+15555550411";
  await person(address).say("Hi");
  const { conversation } = await heard(app, "Hi");
  await app.patch(`/v1/conversations/${conversation.id}`, { opted_in: false });
  await (await cluster.numberApp({}, owner)).person(address).say("Hello");
  await heard(app, "Hello");
  const { body } = await app.post("/v1/messages", { sender: sender.id, to: { address }, content: TEMPLATE });
  expect(body.error).toMatchObject({ channel_code: "opted_out", conversation: conversation.id });
});

test("a person who is named by phone and then by user id in one webhook stays one contact", async () => {
  const live = await cluster.numberApp();
  await pushMessages(live, written("first"));
  const { conversation } = await heard(live.app, "first");
  await pushMessages(live, written("by phone"), written("by id", { from_user_id: "US.100" }));
  for (const text of ["by phone", "by id"]) expect((await heard(live.app, text)).conversation.id).toBe(conversation.id);
  expect((await live.app.get("/v1/contacts")).body.data).toHaveLength(1);
});

// WhatsApp spells each of these otherwise.
describe.each(["+5521998761234", "+525512345678", "+541123456789"])(
  "a person whose number is dialled as %s",
  (phone) => {
    test.each(["start, write, start", "write, start, start", "start, start, write"])("is one: %s", async (order) => {
      const { app, start, person, list } = await numberWithTemplate();
      const ids = [];
      for (const step of order.split(", ")) {
        if (step === "write") await person(phone).say("Hi");
        ids.push(step === "write" ? (await heard(app, "Hi")).conversation.id : await start(phone));
      }
      await expect.poll(() => list("conversations")).toHaveLength(1);
      expect(await list(`contacts?address=${encodeURIComponent(phone)}`)).toEqual(await list("contacts"));
      for (const id of ids) expect(await list(`conversations/${id}/messages`)).toHaveLength(3);
      for (const conversation of ids) expect((await deliver({ app, conversation }, "Free text")).status).toBe("sent");
    });
  },
);

describe("a person who changes their WhatsApp number", () => {
  const [OLD, NEW] = [
    { from: "15555550111", from_user_id: "US.111" },
    { from: "15555550222", from_user_id: "US.222" },
  ];
  const system = { type: "user_changed_user_id", user_id: "US.222", previous_user_id: "US.111", wa_id: NEW.from };
  const STEPS = {
    notice: () => written("", { ...NEW, type: "system", system }),
    new: () => written("new", NEW),
    late: () => written("late", OLD),
  };
  const orders = ["notice new late", "notice late new", "new notice late", "new late notice", "late new notice"];

  describe.each(["one by one", "at once"])("with the webhooks %s", (pace) => {
    test.each(orders)("carries on: %s", async (order) => {
      const live = await cluster.numberApp();
      const { app } = live;
      await pushMessages(live, written("first", OLD));
      const { conversation } = await heard(app, "first");
      const messages = order.split(" ").map((step) => STEPS[step]());
      for (const some of pace === "at once" ? [messages] : messages.map((it) => [it])) {
        await pushMessages(live, ...some);
        await settle(live);
      }
      for (const text of ["new", "late"]) {
        const { id, contact } = (await heard(app, text)).conversation;
        expect((await app.get(`/v1/conversations/${id}`)).body.id).toBe(conversation.id);
        expect((await app.get(`/v1/contacts/${contact}`)).body).toMatchObject({
          id: conversation.contact,
          address: { user_id: "US.222", phone: "+15555550222" },
        });
      }
      expect((await app.get(`/v1/conversations/${conversation.id}/messages`)).body.data).toHaveLength(3);
      await deliver({ app, conversation: conversation.id }, "To the new phone");
      expect(await live.person("+15555550111").received()).toEqual([]);
    });
  });

  test("is joined only once no turn is open, and nothing is answered twice or lost", async () => {
    const live = await cluster.numberApp();
    const [{ app }, turns] = [live, turnsOf(live.app)];
    await pushMessages(live, written("first", OLD));
    const first = await turns.next();
    await turns.answer(first);
    await pushMessages(live, STEPS.new());
    const open = await turns.next();
    await app.patch(`/v1/conversations/${open.conversation.id}`, { opted_in: false });
    await pushMessages(live, STEPS.notice(), written("marker", { from: "15555550333" }));
    await turns.answer(await turns.next());
    expect((await turns.answer(open)).status).toBe(200);

    await pushMessages(live, written("again", NEW));
    const joined = await turns.next();
    expect(joined).toMatchObject({ text: "again", conversation: { id: first.conversation.id, opted_in: false } });
    expect(joined.history.map(({ text }) => text)).toEqual(["first", "new"]);

    expect((await app.delete(`/v1/contacts/${open.contact.id}`)).status).toBe(200);
    expect(JSON.stringify(await app.events())).not.toMatch(/"(first|new|again)"|US\.(111|222)/);
    expect((await app.get(`/v1/conversations/${open.conversation.id}`)).status).toBe(404);
  });

  test("is reached at the new one, as the simulator plays it", async () => {
    const { app, person, newPerson, conversation } = await cluster.numberChat();
    const moved = newPerson();
    await person.act({ new_user_id: "US.777", new_phone: moved.address });
    await moved.say("New phone");
    expect((await heard(app, "New phone")).conversation.id).toBe(conversation);
    await deliver({ app, conversation }, "Noted");
    expect((await moved.next()).text).toBe("Noted");
  });

  test("gets nothing through a phone that has passed to someone else", async () => {
    const live = await cluster.numberApp();
    await pushMessages(live, written("mine", OLD));
    const { conversation } = await heard(live.app, "mine");
    await pushMessages(live, written("now mine", { ...OLD, from_user_id: "US.999" }));
    expect((await heard(live.app, "now mine")).conversation.id).not.toBe(conversation.id);
    await deliver({ app: live.app, conversation: conversation.id }, "Private");
    const { data } = await cluster.simulate("GET", `/numbers/${live.number.id}/calls`);
    const { to, recipient } = data.findLast(({ method }) => method === "messages").body;
    expect([to, recipient]).toEqual([undefined, "US.111"]);
  });
});

test("a burst stays whole when its conversation is joined to another", async () => {
  const before = { from: "15555550111", from_user_id: "US.111" };
  const after = { from: "15555550222", from_user_id: "US.222" };
  const live = await cluster.numberApp();
  await pushMessages(live, written("first", before));
  const { conversation } = await heard(live.app, "first");
  const hook = await subscribeForTest(live.app, () => 200, { merge_window_ms: 60_000 });
  await pushMessages(live, written("a", after), written("b", after));
  const { id } = (await heard(live.app, "b")).conversation;
  const system = { type: "user_changed_user_id", user_id: "US.222", previous_user_id: "US.111", wa_id: after.from };
  await pushMessages(live, written("", { ...after, type: "system", system }));
  await eventually(async () => (await live.app.get(`/v1/conversations/${id}`)).body.id).toBe(conversation.id);
  cluster.clock.advance({ seconds: 61 });
  expect((await hook.next()).event.data.burst.map(({ content }) => content.text)).toEqual(["a", "b"]);
});

describe("an email address that the relay would change", () => {
  const [MEANT, OTHER] = ["jo-ann+shop@example.com", "joannshop@example.com"];
  const unreachable = { status: "failed", error: { channel_code: "contact_unreachable" } };

  test("is not started", async () => {
    const { app, sender, person } = await cluster.lineApp({ canStart: true });
    const { body } = await app.post("/v1/messages", { sender: sender.id, to: { address: MEANT }, content: "One" });
    await app.outcome(body.id);
    await app.patch(`/v1/conversations/${body.conversation}`, { opted_in: true });
    expect(await deliver({ app, conversation: body.conversation }, "Two")).toMatchObject(unreachable);
    expect(await person(OTHER).received()).toEqual([]);
  });

  test("is answered through the Private API, and never through AppleScript", async () => {
    const { app, line, person } = await cluster.lineApp();
    await person(MEANT).say("Hello");
    const chat = { app, conversation: (await heard(app, "Hello")).conversation.id };
    expect((await deliver(chat, "One")).status).toBe("sent");
    await cluster.simulate("PATCH", `/lines/${line.id}`, { helper_connected: false });
    for (const text of ["Two", "Three"]) expect(await deliver(chat, text)).toMatchObject(unreachable);
    expect([await person(MEANT).received(), await person(OTHER).received()]).toMatchObject([[{ text: "One" }], []]);
  });
});

describe("a line", () => {
  test("is the same, with its place, at another address and under another handle", async () => {
    const { line, owner, sender, person, change, heardUpTo } = await openLine(cluster);
    await cluster.stopRole("poller");
    await person.say("Meanwhile");
    const handle = `shop${randomInt(1e9)}@example.com`;
    await change({ handle });
    const moved = { ...line, url: line.url.replace(cluster.simulator.url, door.url) };
    expect(await cluster.connectLine(moved, { app: owner })).toMatchObject({ id: sender.id, address: { handle } });
    await cluster.start("poller");
    await person.say("After");
    expect(textsOf(await heardUpTo("After"))).toEqual(["Hello", "Meanwhile", "After"]);
  });

  test("goes on past pages of rows that cannot be read", async () => {
    const { person, heardUpTo } = await openLine(cluster);
    await person.act({ unreadable_rows: 210 });
    await person.say("Behind them");
    expect(textsOf(await heardUpTo("Behind them"))).toEqual(["Hello", "Behind them"]);
  });

  test("at rest is asked how it stands once a minute", async () => {
    const { calls } = await openLine(cluster);
    const asked = async () => (await calls("server/info")).length;
    // Once to connect, and once by the poller.
    await expect.poll(asked).toBe(2);
    const polls = (await calls("message/query")).length;
    await expect.poll(async () => (await calls("message/query")).length).toBeGreaterThan(polls + 5);
    expect(await asked()).toBe(2);
    cluster.clock.advance({ minutes: 1 });
    await expect.poll(asked).toBe(3);
  });
});
