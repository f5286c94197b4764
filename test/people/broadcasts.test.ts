import { setBudgets } from "@switchboard/core/senders/senders";
import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { eventually, extraRole, invalid, NOT_FOUND, placesHolding, textsOf, times } from "../support/spec.ts";

const ENV = { WHATSAPP_ENABLED: "true" };
const to = (people) => people.map(({ address }) => ({ address }));
const counts = (given) => ({ waiting: 0, sent: 0, failed: 0, skipped: 0, ...given });

async function begin({ app, sender }, body) {
  const { status, body: made } = await app.post("/v1/broadcasts", { sender: sender.id, content: "News", ...body });
  expect(status, JSON.stringify(made)).toBe(202);
  const path = `/v1/broadcasts/${made.id}`;
  const read = async () => (await app.get(path)).body;
  return {
    path,
    read,
    reaches: (wanted) => eventually(read).toMatchObject(wanted),
    outcomes: async (query = "") =>
      (await app.get(`${path}/recipients?limit=100${query}`)).body.data.map(({ status, error }) =>
        [status, error?.channel_code ?? error?.param].join(" ").trim(),
      ),
  };
}

/** A bot, and people who have written to it. */
async function audience(cluster, size) {
  const live = await cluster.liveApp();
  const people = await times(size, () => cluster.person(live.bot.username));
  for (const person of people) await person.say("Hello");
  await eventually(() => live.app.events("type=message.received")).toHaveLength(size);
  return {
    ...live,
    people,
    chats: (await live.app.events("type=message.received")).map(({ conversation }) => conversation),
  };
}

const screensOf = (people) => Promise.all(people.map(async (person) => textsOf(await person.received()).join()));

describe("a broadcast", () => {
  const cluster = useCluster({ env: ENV });

  test("reports a bad address, a repeat and an opt-out, and sends to the rest once", async () => {
    const live = await audience(cluster, 4);
    const { app, people, chats } = live;
    await app.patch(`/v1/conversations/${chats[2].id}`, { opted_in: false });
    await people[3].act({ block: true });
    const list = [
      ...to(people),
      { address: "not one" },
      { address: ` ${people[0].address}` },
      { contact: chats[1].contact },
      { contact: "nobody" },
      {},
    ];
    list[1].content = "Their own";
    const { reaches, outcomes } = await begin(live, { to: list });
    await reaches({ status: "completed", counts: counts({ sent: 2, failed: 4, skipped: 3 }) });
    expect(await outcomes()).toEqual([
      "sent",
      "sent",
      "skipped opted_out",
      "failed contact_blocked",
      "failed to.4.address",
      "skipped repeated_recipient",
      "skipped repeated_recipient",
      "failed to.contact",
      "failed to.8",
    ]);
    expect(await outcomes("&status=skipped")).toHaveLength(3);
    expect(await screensOf(people)).toEqual(["News", "Their own", "", ""]);
  });

  test("is refused past 10,000, and begun once under an idempotency key", async () => {
    const { app, sender } = await cluster.liveApp();
    const body = (length) => ({
      sender: sender.id,
      content: "News",
      send_at: new Date(cluster.clock.now() + 3e9).toISOString(),
      to: Array.from({ length }, (_, index) => ({ address: `${index + 1}` })),
    });
    expect(await app.post("/v1/broadcasts", body(10_001))).toMatchObject(invalid("to"));
    const whole = { ...body(10_000), send_at: new Date(cluster.clock.now() + 1e9).toISOString() };
    for (const _ of [1, 2])
      expect((await app.post("/v1/broadcasts", whole, { "idempotency-key": "k" })).body.counts.waiting).toBe(10_000);
    const [{ id }, second] = (await app.get("/v1/broadcasts")).body.data;
    expect(second).toBeUndefined();
    expect(await (await cluster.operatorApp()).live.delete(`/v1/broadcasts/${id}`)).toMatchObject(NOT_FOUND);
    expect((await app.delete(`/v1/broadcasts/${id}`)).body).toMatchObject({
      status: "cancelled",
      counts: counts({ skipped: 10_000 }),
    });
  });

  test("of an approved template waits for the budget, lets known people pass, and never throttles", async () => {
    const live = await cluster.numberChat();
    const { app, sender, number } = live;
    const { body: template } = await app.post("/v1/templates", {
      sender: sender.id,
      name: "closed",
      language: "en",
      category: "utility",
      components: [{ text: "We are closed today." }],
    });
    await cluster.simulate("POST", `/numbers/${number.id}/templates/closed`, { event: "APPROVED" });
    await eventually(async () => (await app.get(`/v1/templates/${template.id}`)).body.status).toBe("approved");
    const strangers = Array.from({ length: 260 }, (_, index) => ({ address: `+1555200${1000 + index}` }));
    const { reaches } = await begin(live, {
      content: { type: "template", name: "closed", language: "en" },
      to: [...strangers, { contact: live.contact }],
    });
    await reaches({
      status: "running",
      counts: counts({ sent: 16, waiting: 245 }),
      held_by: { type: "new_contact_limit" },
    });
    cluster.clock.advance({ minutes: 61 });
    await reaches({ counts: counts({ sent: 31, waiting: 230 }) });
    await setBudgets(cluster.sql, sender.id, { hour: 1000, day: 1000 });
    cluster.clock.advance({ minutes: 61 });
    await reaches({ status: "completed", counts: counts({ sent: 261 }) });
    expect(await app.events("type=sender.status_changed")).toEqual([]);
  });

  async function withTemplate() {
    const live = await cluster.numberApp();
    const { app, sender, number } = live;
    const content = { type: "template", name: "closed", language: "en" };
    const { body } = await app.post("/v1/templates", {
      sender: sender.id,
      name: "closed",
      language: "en",
      category: "utility",
      components: [{ text: "Closed." }],
    });
    async function become(event) {
      await cluster.simulate("POST", `/numbers/${number.id}/templates/closed`, { event });
      await eventually(async () => (await app.get(`/v1/templates/${body.id}`)).body.status).toBe(event.toLowerCase());
    }
    await become("APPROVED");
    const later = () => ({ content, send_at: new Date(cluster.clock.now() + 60_000).toISOString() });
    return { ...live, content, later, become };
  }

  test("knows a phone number by both of WhatsApp's spellings, as a repeat and when it is erased", async () => {
    const live = await withTemplate();
    const { body: first } = await live.app.post("/v1/messages", {
      sender: live.sender.id,
      to: { address: "+5215533334444" },
      content: live.content,
    });
    await live.app.outcome(first.id);
    const list = ["+525598765432", "+5215598765432", "+525533334444", "521 55 3333 4444"].map((address) => ({
      address,
    }));
    const { path, reaches } = await begin(live, { ...live.later(), to: list });
    await live.app.delete(
      `/v1/contacts/${(await live.app.get(`/v1/conversations/${first.conversation}`)).body.contact}`,
    );
    cluster.clock.advance({ minutes: 2 });
    await reaches({ status: "completed", counts: counts({ sent: 1, skipped: 2, failed: 1 }) });
    expect((await live.app.get(`${path}/recipients`)).text).not.toMatch(/3333 ?4444/);
  });

  test("is refused at once if its values do not fit its template", async () => {
    const { app, sender, content, person } = await withTemplate();
    const body = { sender: sender.id, to: to([person()]), content: { ...content, parameters: { body: ["Monday"] } } };
    expect(await app.post("/v1/broadcasts", body)).toMatchObject(invalid("content.parameters.body"));
  });

  test("waits while its template is paused", async () => {
    const live = await withTemplate();
    const { reaches } = await begin(live, { ...live.later(), to: to([live.person()]) });
    await live.become("PAUSED");
    cluster.clock.advance({ minutes: 2 });
    await reaches({ counts: counts({ waiting: 1 }), held_by: { channel_code: "template_not_approved" } });
    await live.become("APPROVED");
    cluster.clock.advance({ minutes: 1 });
    await reaches({ status: "completed", counts: counts({ sent: 1 }) });
  });

  test("of one text to strangers meets the throttle, and waits it out", async () => {
    const live = await cluster.liveApp();
    const { reaches } = await begin(live, {
      to: Array.from({ length: 12 }, (_, index) => ({ address: `${index + 1}` })),
    });
    await reaches({ counts: { waiting: 2 }, held_by: { type: "sender_throttled" } });
    cluster.clock.advance({ minutes: 61 });
    await reaches({ status: "completed" });
  });

  test("sends once with two gates, one of which stops meanwhile", async () => {
    const live = await audience(cluster, 150);
    const other = await extraRole(cluster, "gate");
    const { reaches } = await begin(live, { to: to(live.people) });
    await live.app.nextEvent("message.sent");
    await other.stop();
    await reaches({ status: "completed", counts: counts({ sent: 150 }) });
    expect(new Set(await screensOf(live.people))).toEqual(new Set(["News"]));
  });

  test("that is cancelled stops what is queued too", async () => {
    const live = await audience(cluster, 1);
    await cluster.fault({ bot: live.bot.username, method: "sendMessage", mode: "fail", retry_after: 30 });
    const { path, reaches } = await begin(live, { to: to(live.people) });
    await eventually(() => cluster.faultsLeft()).toBe(0);
    await live.app.delete(path);
    await eventually(
      () => cluster.sql`select from lanes where name = ${live.chats[0].id} and owner is null`,
    ).toHaveLength(1);
    cluster.clock.advance({ seconds: 31 });
    await reaches({ status: "cancelled", counts: counts({ skipped: 1 }) });
    expect(await screensOf(live.people)).toEqual([""]);
  });

  test("forgets an erased person, and sends them nothing", async () => {
    const live = await audience(cluster, 2);
    const list = [{ address: live.people[0].address, content: "For Erasmus" }, ...to(live.people.slice(1))];
    const { reaches } = await begin(live, { to: list, send_at: new Date(cluster.clock.now() + 60_000).toISOString() });
    await live.app.delete(`/v1/contacts/${live.chats[0].contact}`);
    cluster.clock.advance({ minutes: 2 });
    await reaches({ status: "completed", counts: counts({ sent: 1, skipped: 1 }) });
    expect(await screensOf(live.people)).toEqual(["", "News"]);
    await eventually(() => placesHolding(cluster, ["Erasmus", live.people[0].address])).toEqual([]);
  });
});

describe("on default rates", () => {
  const cluster = useCluster({ realRates: true });

  test("a reply passes a broadcast that is under way", async () => {
    const live = await audience(cluster, 200);
    const { path, read } = await begin(live, { to: to(live.people) });
    await live.app.nextEvent("message.sent");
    const { body } = await live.app.send(live.chats.at(-1).id, "Your answer");
    await live.app.outcome(body.id);
    expect((await read()).counts.waiting).toBeGreaterThan(0);
    await live.app.delete(path);
    expect(await screensOf(live.people.slice(-1))).toEqual(["Your answer"]);
  });
});
