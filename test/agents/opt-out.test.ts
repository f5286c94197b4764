import { describe, expect, test } from "vitest";
import { delivery, heard, hoursAgo, push, pushMessages, settle, written } from "../channels/whatsapp-helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { hear, subscribeForTest } from "../support/deliveries.ts";
import { aTime, pauseRole, refusal } from "../support/spec.ts";
import { turnChat } from "../support/turns.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const OPTED_OUT = refusal(403, "permission", { channel_code: "opted_out" });
const inMinutes = (minutes) => new Date(cluster.clock.now() + minutes * 60_000).toISOString();

async function chat(kind = "liveChat") {
  const it = await turnChat(cluster, kind);
  const path = `/v1/conversations/${it.conversation}`;
  return {
    ...it,
    consent: (opted_in) => it.app.patch(path, { opted_in }),
    state: async () => (await it.app.get(path)).body,
    send: (content, more) => it.app.send(it.conversation, content, more),
    hello: (await it.app.nextEvent("message.received")).data.message.id,
  };
}

describe("after opted_in: false", () => {
  test.each(["liveChat", "lineChat", "numberChat"])(
    "nothing unasked leaves in a %s, whenever it was accepted",
    async (kind) => {
      const { app, person, send, consent, state, say } = await chat(kind);
      const reminder = await send("Reminder", { send_at: inMinutes(5) });
      const { body } = await consent(false);
      expect(body).toMatchObject({ opted_in: false, opted_out_at: aTime });
      expect(await send("Advert")).toMatchObject(OPTED_OUT);
      expect(await send("Notice", { author: "system" })).toMatchObject(OPTED_OUT);
      cluster.clock.advance({ minutes: 6 });
      expect((await app.outcome(reminder.body.id)).error.channel_code).toBe("opted_out");

      await say("Still here");
      expect(await state()).toMatchObject({ opted_in: false, opted_out_at: body.opted_out_at });
      expect(await send("Advert")).toMatchObject(OPTED_OUT);
      expect((await consent(true)).body).not.toHaveProperty("opted_out_at");
      await send("Welcome back");
      expect((await person.next()).text).toBe("Welcome back");
    },
  );

  test("a queued advert fails, and the answer behind it goes", async () => {
    const { app, bot, person, send, consent, hello } = await chat();
    await cluster.fault({ bot: bot.username, user_id: person.id, mode: "fail", retry_after: 600 });
    const advert = await send("Advert");
    await send("Answer", { if_latest: hello });
    await expect.poll(cluster.faultsLeft).toBe(0);
    await consent(false);
    cluster.clock.advance({ minutes: 11 });
    expect((await app.outcome(advert.body.id)).error.channel_code).toBe("opted_out");
    expect((await person.next()).text).toBe("Answer");
  });

  test("direct answers go, for a day after the message that they answer", async () => {
    const { app, person, send, consent, hello, next, answer, say } = await chat();
    await consent(false);
    const own = await send("By if_latest", { if_latest: hello });
    await app.outcome(own.body.id);
    await send("By reply_to", { reply_to: hello });
    expect(await send("To ourselves", { reply_to: own.body.id })).toMatchObject(OPTED_OUT);
    expect(await send("Later", { if_latest: hello, send_at: inMinutes(5) })).toMatchObject(OPTED_OUT);
    await say("A question");
    await answer(await next(), { reply: "By turn" });
    expect(await person.nextTexts(3)).toEqual(["By if_latest", "By reply_to", "By turn"]);

    cluster.clock.advance({ hours: 25 });
    await subscribeForTest(app, () => ({ reply: ["By webhook", "in two pieces"] }));
    await say("Another");
    expect(await person.nextTexts(2)).toEqual(["By webhook", "in two pieces"]);
    expect(await send("A day late", { reply_to: hello })).toMatchObject(OPTED_OUT);
  });

  test("an answer that waited for over a day no longer goes", async () => {
    const { app, bot, person, send, consent, hello } = await chat();
    await consent(false);
    await cluster.fault({ bot: bot.username, user_id: person.id, mode: "fail", retry_after: 600 });
    const { body } = await send("Answer", { reply_to: hello });
    await expect.poll(cluster.faultsLeft).toBe(0);
    const resume = await pauseRole(cluster, "gate");
    cluster.clock.advance({ hours: 25 });
    await resume();
    expect((await app.outcome(body.id)).error.channel_code).toBe("opted_out");
  });
});

test("an edit of anything but a direct answer is refused after an opt-out, which the trace shows", async () => {
  const { app, conversation, send, consent, hello } = await chat();
  const [advert, answer] = [await send("Old"), await send("Answer", { reply_to: hello })].map(({ body }) => body.id);
  await app.outcome(answer);
  await consent(false);
  expect(await app.patch(`/v1/messages/${advert}`, { content: "Buy now" })).toMatchObject(OPTED_OUT);
  expect((await app.patch(`/v1/messages/${answer}`, { content: "A better answer" })).status).toBe(200);
  const { steps } = (await app.get(`/v1/conversations/${conversation}/trace`)).body;
  expect(steps.at(-1)).toMatchObject({ code: "opted_out" });
});

describe("opt_out_words", () => {
  test("opt out whoever sends just such a word, as phones type it", async () => {
    const { app, person, consent, state } = await chat();
    await hear(app, person, "stop");
    expect((await state()).opted_in).toBe(true);
    const words = ["STOP", "Отписаться", "no more"];
    expect(
      (await app.patch("/v1/app", { settings: { opt_out_words: words } })).body.app.settings.opt_out_words,
    ).toEqual(words);
    await hear(app, person, "Please don't stop");
    expect((await state()).opted_in).toBe(true);
    for (const text of ["Stop.", "отписаться!", "No  More", "\u200fsToP", "stop ✋🏽", "/stop@shop_bot"]) {
      const after = await app.lastEventId();
      await person.say(text);
      await app.nextEvent("message.received", () => true, after);
      expect(await state(), text).toMatchObject({ opted_in: false, opted_out_at: aTime });
      await consent(true);
    }
  });

  test("count when tapped, and must be words", async () => {
    const { app, person, send, state } = await chat();
    const blank = await app.patch("/v1/app", { settings: { opt_out_words: ["stop", " ! "] } });
    expect(blank).toMatchObject(refusal(400, "invalid_request", { param: "settings.opt_out_words.1" }));
    await app.patch("/v1/app", { settings: { opt_out_words: ["stop"] } });
    await send({ type: "buttons", text: "More offers?", buttons: [{ id: "no", label: "Stop" }] });
    await person.next();
    await person.act({ tap: "Stop" });
    await app.nextEvent("message.received", ({ data }) => data.message.content.type === "button_reply");
    expect((await state()).opted_out_at).toEqual(aTime);
  });
});

test("WhatsApp's own stop and resume bind marketing templates alone, in the order that they were made", async () => {
  const live = await cluster.numberApp();
  const { app, sender, number } = live;
  for (const [name, category] of [
    ["offer", "marketing"],
    ["receipt", "utility"],
  ]) {
    const components = [{ type: "BODY", text: `Your ${name}.` }];
    await app.post("/v1/templates", { sender: sender.id, name, language: "en", category, components });
    await cluster.simulate("POST", `/numbers/${number.id}/templates/${name}`, { event: "APPROVED" });
    await app.nextEvent("template.status_changed", ({ data }) => data.template.name === name);
  }
  await pushMessages(live, written("Hello", { timestamp: String(Math.floor(cluster.clock.now() / 1000)) }));
  const conversation = (await heard(app, "Hello")).conversation.id;
  const send = (name) => app.send(conversation, { type: "template", name, language: "en" });
  async function choose(value, hours) {
    const preference = {
      wa_id: "15555550100",
      category: "marketing_messages",
      value,
      timestamp: Number(hoursAgo(hours)),
    };
    const metadata = { phone_number_id: number.phone_number_id };
    await push(live, delivery(number, { metadata, user_preferences: [preference] }, "user_preferences"));
    await settle(live);
  }

  await choose("stop", 2);
  await choose("resume", 3);
  expect((await app.get(`/v1/conversations/${conversation}`)).body).toMatchObject({
    opted_in: true,
    marketing_opted_out_at: aTime,
  });
  expect(await send("offer")).toMatchObject(OPTED_OUT);
  expect((await send("receipt")).status).toBe(202);
  await choose("resume", 1);
  expect((await send("offer")).status).toBe(202);
});
