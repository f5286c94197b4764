import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import {
  connect,
  delivery,
  eventually,
  heard,
  heardTexts,
  hoursAgo,
  push,
  pushMessages,
  sends,
  settle,
  WHATSAPP_ON,
  written,
} from "./whatsapp-helpers.ts";

describe("while WhatsApp is off", () => {
  const cluster = useCluster({ roles: ["api"] });

  it("answers 501", async () => {
    const { live } = await cluster.operatorApp();
    const { status, body } = await connect(live, await cluster.simulate("POST", "/numbers", {}));
    expect([status, body.error.type]).toEqual([501, "not_implemented"]);
  });
});

describe("a WhatsApp number", () => {
  const cluster = useCluster(WHATSAPP_ON);

  it("connects, and keeps its webhook when it is connected again", async () => {
    const { app, sender, number } = await cluster.numberApp();
    expect(sender).toMatchObject({ channel: "whatsapp", status: "active", quality_rating: "green" });
    expect(sender.address).toEqual({ phone: number.phone, link: `https://wa.me/${number.phone.slice(1)}` });
    const again = await connect(app, { ...number, access_token: ` ${number.access_token}\n` });
    expect(again.body).toMatchObject({ id: sender.id, webhook: sender.webhook });
  });

  it.each(["access_token", "phone_number_id", "business_account_id"])("refuses a wrong %s", async (field) => {
    const { live } = await cluster.operatorApp();
    const number = await cluster.simulate("POST", "/numbers", {});
    const { status, body, text } = await connect(live, { ...number, [field]: "123456789012345" });
    expect(status).toBe(400);
    expect(body.error.param).toBe(field);
    expect(text).not.toContain(number.access_token);
  });

  it("answers the handshake only for its verify token", async () => {
    const { webhook } = (await cluster.numberApp()).sender;
    const ask = (token) => fetch(`${webhook.url}?hub.mode=subscribe&hub.challenge=42&hub.verify_token=${token}`);
    expect(await (await ask(webhook.verify_token)).text()).toBe("42");
    expect((await ask("wrong")).status).toBe(403);
  });

  it("verifies the raw bytes, and takes a repeat once", async () => {
    const live = await cluster.numberApp();
    const body = JSON.stringify(delivery(live.number, { messages: [written("X")] })).replace(
      '"X"',
      '"caf\\u00e9 24\\/7"',
    );
    expect(await push(live, delivery(live.number, { messages: [written("forged")] }), "other secret")).toBe(403);
    expect([await push(live, body), await push(live, body)]).toEqual([200, 200]);
    await settle(live);
    expect((await heardTexts(live.app)).slice(0, -1)).toEqual(["café 24/7"]);
  });

  it("stores a webhook before answering it, with no poller running", async () => {
    const live = await cluster.numberApp();
    await cluster.stopRole("poller");
    const status = await pushMessages(live, written("one"), written("two"));
    await cluster.emptyRedis();
    await cluster.start("poller");
    expect(status).toBe(200);
    await heard(live.app, "two");
    expect(await heardTexts(live.app)).toEqual(["one", "two"]);
  });

  it("serves two numbers at one address, but not a number with another secret", async () => {
    const [first, stranger] = [await cluster.numberApp(), await cluster.numberApp()];
    const { business_account_id, app_secret } = first.number;
    const number = await cluster.simulate("POST", "/numbers", { business_account_id, app_secret });
    const { live: second } = await cluster.operatorApp();
    await connect(second, number);

    await push(first, delivery(number, { messages: [written("for the second")] }));
    await push(first, delivery(stranger.number, { messages: [written("forged")] }));
    const ban = { event: "DISABLED_UPDATE", ban_info: { waba_ban_state: "DISABLE" } };
    await push(first, delivery(stranger.number, ban, "account_update"));
    await heard(second, "for the second");
    await Promise.all([settle(first), settle(stranger)]);
    expect(await heardTexts(first.app)).toHaveLength(1);
    expect(await heardTexts(stranger.app)).toHaveLength(1);
    expect(await stranger.app.events("type=sender.status_changed")).toEqual([]);
  });

  it("makes text of what has no content type, and loses nothing to an unreadable neighbour", async () => {
    const live = await cluster.numberApp();
    const other = (type, details) => written("", { type, text: undefined, [type]: details });
    await pushMessages(
      live,
      other("location", { latitude: 1.5, longitude: 2, name: "Pier" }),
      null,
      { type: "text" },
      other("contacts", [{ name: { formatted_name: "Ada" }, phones: [{ phone: "+1555" }] }]),
      other("order", { product_items: [{ product_retailer_id: "tea", quantity: 2, item_price: 3, currency: "EUR" }] }),
      written("in a group", { group_id: "1" }),
      other("hologram", { depth: 3 }),
      written("nul \0"),
    );
    expect((await heard(live.app, "Hologram:\n- depth: 3")).data.message.original).toEqual({
      type: "hologram",
      depth: 3,
    });
    expect(await heardTexts(live.app)).toEqual([
      "Place: Pier (1.5, 2)",
      "Contact: Ada, +1555",
      "Order:\n- 2 × tea at 3 EUR",
      "Hologram:\n- depth: 3",
      "nul \uFFFD",
    ]);
  });

  it("replies by user id to a person with no phone", async () => {
    const { app, number, person } = await cluster.numberApp();
    const hidden = person("US.111");
    await hidden.say("Hi");
    const { conversation } = await heard(app, "Hi");
    expect((await app.get(`/v1/contacts/${conversation.contact}`)).body.address).toEqual(
      expect.not.objectContaining({ phone: expect.anything() }),
    );
    await app.send(conversation.id, "Hello");
    expect((await hidden.next()).text).toBe("Hello");
    const [sent] = await sends(cluster, number);
    expect([sent.recipient, sent.to]).toEqual(["US.111", undefined]);
  });

  it("replaces and removes a person's reaction", async () => {
    const { app, person, conversation } = await cluster.numberChat();
    await app.outcome((await app.send(conversation, "Done")).body.id);
    for (const reaction of ["👍", "🎉", ""]) await person.act({ reaction });
    const changes = async () =>
      (await app.events("type=reaction.added&type=reaction.removed")).map(({ type, data }) => `${type} ${data.emoji}`);
    await eventually(changes).toEqual([
      "reaction.added 👍",
      "reaction.removed 👍",
      "reaction.added 🎉",
      "reaction.removed 🎉",
    ]);
  });

  it("counts the window from when the person wrote", async () => {
    const live = await cluster.numberApp();
    await pushMessages(live, written("late", { timestamp: hoursAgo(25) }));
    const { conversation } = await heard(live.app, "late");
    expect(conversation.window_open_until).toBeUndefined();
    const { status, body } = await live.app.send(conversation.id, "Hello");
    expect([status, body.error.type, body.error.conversation]).toEqual([409, "outside_window", conversation.id]);

    const timestamp = hoursAgo(2);
    const until = new Date((Number(timestamp) + 24 * 3600) * 1000).toISOString();
    await pushMessages(live, written("recent", { timestamp }));
    expect((await heard(live.app, "recent")).conversation.window_open_until).toBe(until);
    await pushMessages(live, written("older", { timestamp: hoursAgo(5) }));
    await heard(live.app, "older");
    expect((await live.app.get(`/v1/conversations/${conversation.id}`)).body.window_open_until).toBe(until);
    expect((await live.app.get(`/v1/capabilities?conversation=${conversation.id}`)).body.window).toEqual({
      open: true,
      until,
    });
  });

  // Last, since it moves the clock.
  it("warns of a closing window only those who asked, and then closes it", async () => {
    const [silent, bySetting, byEndpoint] = await Promise.all([1, 2, 3].map(() => cluster.numberApp()));
    await bySetting.app.patch("/v1/app", { settings: { window_closing: true } });
    const events = ["conversation.window_closing"];
    await byEndpoint.app.post("/v1/webhook_endpoints", { url: `${cluster.simulator.url}/nowhere`, events });
    for (const live of [silent, bySetting, byEndpoint]) await settle(live);

    cluster.clock.advance({ hours: 23, minutes: 1 });
    const { conversation } = await bySetting.app.nextEvent(events[0]);
    await byEndpoint.app.nextEvent(events[0]);
    expect(await silent.app.events(`type=${events[0]}`)).toEqual([]);

    cluster.clock.advance({ hours: 1 });
    expect((await bySetting.app.send(conversation.id, "Too late")).status).toBe(409);
    expect(await bySetting.app.events(`type=${events[0]}`)).toHaveLength(1);
  });
});

describe("a mistyped app secret", () => {
  const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });

  it("shows on the sender, and loses nothing once it is corrected", async () => {
    const { app, sender, number, person } = await cluster.numberApp();
    const { phone_number_id, business_account_id, access_token } = number;
    const reconnect = (app_secret) =>
      app.post("/v1/senders", { channel: "whatsapp", phone_number_id, business_account_id, access_token, app_secret });
    const problem = async () => (await app.get(`/v1/senders/${sender.id}`)).body.problem?.code;
    await reconnect("mistyped");
    await person().say("Anyone there?");
    await expect.poll(problem).toBe("webhook_refused");

    await reconnect(number.app_secret);
    expect((await app.nextEvent("message.received")).data.message.content.text).toBe("Anyone there?");
    await expect.poll(problem).toBeUndefined();
  });
});
