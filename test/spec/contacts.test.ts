import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { subscribe } from "../support/receiver.ts";
import {
  aTime,
  eventually,
  forbidden,
  idsOf,
  NOT_FOUND,
  placesHolding,
  start,
  tally,
  times,
  untilResting,
} from "../support/spec.ts";

const cluster = useCluster({ env: { NEW_CONTACTS_PER_HOUR: "1" } });
const hears = (app, text) => app.nextEvent("message.received", ({ data }) => data.message.content.text === text);

test("a contact shows the person as they last appeared, and is found by user id or username", async () => {
  const { app, person, contact } = await cluster.chat();
  await cluster.join(app);
  await person.say("Hi", { name: "Ada", username: "Ada_L" });
  await hears(app, "Hi");
  expect((await app.get(`/v1/contacts/${contact}`)).body).toEqual({
    id: contact,
    channel: "telegram",
    display_name: "Ada",
    kind: "person",
    address: { user_id: `${person.id}`, username: "Ada_L" },
    livemode: false,
    created_at: aTime,
  });
  const found = async (query) => idsOf((await app.get(`/v1/contacts?${query}`)).body.data);
  for (const address of [person.id, "Ada_L", "@ada_l"]) expect(await found(`address=${address}`)).toEqual([contact]);
  for (const query of ["address=7", "address=Ada", "external_id=7"]) expect(await found(query)).toEqual([]);
});

test.each([
  ["+442079460958", ["+44 20 7946-0958", "+44 (0)20 7946 0958", "0044 20 7946 0958", "tel:+44\u201120\u201179460958"]],
  ["ada+shop@example.com", ["Ada+Shop@Example.com ", "mailto:ada+shop@example.com"]],
])("%s is found however it is spelled, escaped or not", async (handle, spellings) => {
  const { app, line } = await cluster.lineChat();
  await cluster.simulate("POST", `/lines/${line.id}/people/${encodeURIComponent(handle)}/messages`, { text: "Me" });
  const { contact } = (await hears(app, "Me")).conversation;
  for (const address of spellings.flatMap((it) => [encodeURIComponent(it), encodeURI(it)])) {
    expect(idsOf((await app.get(`/v1/contacts?address=${address}`)).body.data), address).toEqual([contact]);
  }
});

describe("erasing a contact", () => {
  test.each(["test", "live"])(
    "in %s mode leaves their name, address and words in no table and no Redis key",
    async (mode) => {
      const live = await cluster.liveApp();
      const app = live.owner[mode];
      const person = cluster.person(mode === "live" ? live.bot.username : undefined);
      const mark = (what) => `${mode}_private_${what}`;
      const profile = { name: mark("name"), username: mark("username") };
      await subscribe(app, () => ({ reply: mark("reply") }));
      await subscribe(app, (_, response) => void response.writeHead(500).end(mark("error page")));
      if (mode === "test") await person.say(`join ${app.joinCode}`, profile);
      else await app.outcome((await start(live, person.id, mark("start"))).body.id);
      await person.say(mark("inbound"), profile);
      const { id: conversation, contact } = (await app.nextEvent("message.received")).conversation;
      await app.nextEvent("message.sent");
      await app.patch(`/v1/conversations/${conversation}`, { metadata: { note: mark("note") } });
      const sent = await app.send(
        conversation,
        mark("outbound"),
        { metadata: { a: mark("metadata") } },
        { "idempotency-key": "a" },
      );
      await app.outcome(sent.body.id);
      await eventually(async () => (await app.get("/v1/webhook_deliveries")).text).toContain(mark("error page"));
      const traces = [mark(""), `${person.id}`];
      expect(await placesHolding(cluster, traces)).toEqual(
        expect.arrayContaining(["contacts", "events", expect.stringMatching(/^redis:.*events$/)]),
      );

      expect(await app.delete(`/v1/contacts/${contact}`)).toMatchObject({ status: 200, body: { id: contact } });
      // Commands that a gate has read are trimmed from Redis within seconds.
      await eventually(() => placesHolding(cluster, traces)).toEqual([]);
      for (const path of [
        `contacts/${contact}`,
        `conversations/${conversation}`,
        `conversations/${conversation}/messages`,
        `messages/${sent.body.id}`,
      ]) {
        expect(await app.get(`/v1/${path}`)).toMatchObject(NOT_FOUND);
      }
      expect(await app.delete(`/v1/contacts/${contact}`)).toMatchObject(NOT_FOUND);
    },
  );

  test("keeps every event's place and every cursor, and touches nobody else", async () => {
    const kept = await cluster.chat();
    const { app } = kept;
    const erased = await cluster.join(app);
    for (const [{ person }, text] of [
      [erased, "Secret"],
      [kept, "Public"],
    ])
      await person.say(text).then(() => hears(app, text));
    const before = await app.events();
    await app.delete(`/v1/contacts/${erased.contact}`);

    const after = await app.events();
    expect(idsOf(after)).toEqual(idsOf(before));
    expect(after[2].data.message).toMatchObject({ id: before[2].data.message.id, erased: true, content: { text: "" } });
    expect([after[0].data, after[3].data]).toEqual([before[0].data, before[3].data]);
    const page = async (path) => idsOf((await app.get(path)).body.data);
    expect(await page(`/v1/events?after=${before[2].id}`)).toEqual([before[3].id]);
    expect(await page(`/v1/contacts?after=${erased.contact}`)).toEqual([kept.contact]);
    expect(await page(`/v1/conversations?after=${erased.conversation}`)).toEqual([kept.conversation]);
  });

  test("leaves the same person alone in the app that they have joined since", async () => {
    const first = await cluster.chat();
    const { test: app } = await cluster.operatorApp();
    const second = await cluster.join(app, first.person);
    await first.app.delete(`/v1/contacts/${first.contact}`);
    await app.send(second.conversation, "Still yours");
    expect((await first.person.next()).text).toBe("Still yours");
  });

  test("drops what was queued for them, and a repeated send does not reach them", async () => {
    const live = await cluster.liveChat();
    const { app, bot, person } = live;
    await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: 60 });
    const send = () => start(live, person.id, "Queued", { "idempotency-key": "a" });
    await send();
    await untilResting(cluster, live.conversation);
    await app.delete(`/v1/contacts/${live.contact}`);
    expect(await send()).toMatchObject(NOT_FOUND);
    cluster.clock.advance({ seconds: 60 });

    await person.say("Me again");
    const { conversation } = await hears(app, "Me again");
    expect(conversation.contact).not.toBe(live.contact);
    await app.send(conversation.id, "Who are you?");
    expect((await person.next()).text).toBe("Who are you?");
  });

  test("amid sends to them leaves none behind", async () => {
    const { app, conversation, contact } = await cluster.liveChat();
    const answers = await times(21, (index) =>
      index === 10 ? app.delete(`/v1/contacts/${contact}`) : app.send(conversation, "amid_erasure"),
    );
    expect([200, 202, 404]).toEqual(expect.arrayContaining(Object.keys(tally(answers)).map(Number)));
    await eventually(() => placesHolding(cluster, ["amid_erasure"])).toEqual([]);
  });

  test("frees neither their seat nor the messages that they used", async () => {
    const app = await cluster.sandboxApp();
    const { person, conversation, contact } = await cluster.join(app);
    await app.send(conversation, "Hi");
    await person.next();
    await app.delete(`/v1/contacts/${contact}`);
    expect((await app.get("/v1/app")).body.allowance).toMatchObject({ contacts: { used: 1 }, messages: { used: 1 } });
    expect(await app.send((await cluster.join(app)).conversation, "Hi")).toMatchObject(
      forbidden("sandbox_contact_limit"),
    );

    await person.say("Hello?");
    expect((await person.next()).text).toMatch(/send "join"/);
    expect((await app.send((await cluster.join(app, person)).conversation, "Hi")).status).toBe(202);
    expect((await app.get("/v1/app")).body.allowance).toMatchObject({ contacts: { used: 1 }, messages: { used: 2 } });
  });

  test("gives no new-contact budget back", async () => {
    const live = await cluster.liveApp();
    await start(live);
    const [contact] = (await live.app.get("/v1/contacts")).body.data;
    await live.app.delete(`/v1/contacts/${contact.id}`);
    expect((await start(live)).body.error.type).toBe("new_contact_limit");
  });
});
