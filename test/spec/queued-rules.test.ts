// What was true on admission must still be true at the call.
import { createChannels } from "@switchboard/channels/channels";
import { setAppStatus } from "@switchboard/core/lifecycle/apps";
import { transact } from "@switchboard/shared/runtime/transaction";
import { describe, expect, test } from "vitest";
import { sends } from "../channels/whatsapp-helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { subscribeForTest } from "../support/deliveries.ts";
import { eventually, refusal, untilResting } from "../support/spec.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const inHours = (hours) => new Date(cluster.clock.now() + hours * 3_600_000).toISOString();

async function setStatus(app, status) {
  const channels = createChannels(cluster.runtime.config);
  await transact(cluster.runtime, (tx) => setAppStatus(tx, channels, app.id, status));
  await channels.close();
}

const stored = async (id) => (await cluster.sql`select status, error, doubted_at from messages where id = ${id}`)[0];

describe("a WhatsApp text whose fallback is a template", () => {
  const fallback = { type: "template", name: "nudge", language: "en" };

  async function chatWithTemplate() {
    const chat = await cluster.numberChat();
    const { app, sender, number } = chat;
    const components = [{ type: "BODY", text: "We have news for you." }];
    await app.post("/v1/templates", {
      sender: sender.id,
      name: "nudge",
      language: "en",
      category: "utility",
      components,
    });
    await cluster.simulate("POST", `/numbers/${number.id}/templates/nudge`, { event: "APPROVED" });
    await app.nextEvent("template.status_changed");
    return { ...chat, kinds: async () => (await sends(cluster, number)).map(({ type }) => type) };
  }

  test("goes as that template once the window has closed, scheduled or not", async () => {
    const { app, conversation, kinds } = await chatWithTemplate();
    const early = await app.send(conversation, "Within the window", { fallback, send_at: inHours(1) });
    const late = await app.send(conversation, "Past it", { fallback, send_at: inHours(30) });
    const bare = await app.send(conversation, "With no fallback", { send_at: inHours(30) });
    const unapproved = await app.send(conversation, "Hi", {
      fallback: { ...fallback, name: "none" },
      send_at: inHours(30),
    });
    cluster.clock.advance({ hours: 2 });
    expect(await app.outcome(early.body.id)).not.toHaveProperty("delivered_as");
    cluster.clock.advance({ hours: 29 });
    const shown = { type: "template", reason: expect.stringContaining("24 hours") };
    expect(await app.outcome(late.body.id)).toMatchObject({ status: "sent", delivered_as: shown });
    expect((await app.outcome(bare.body.id)).error.channel_code).toBe("window_closed");
    expect((await app.outcome(unapproved.body.id)).error.channel_code).toBe("template_not_approved");

    const now = await app.send(conversation, "At once", { fallback });
    expect(await app.outcome(now.body.id)).toMatchObject({ status: "sent", delivered_as: shown });
    expect(await app.send(conversation, "At once")).toMatchObject(refusal(409, "outside_window"));
    expect(await kinds()).toEqual(["text", "template", "template"]);
  });
});

test("nothing leaves while an app is suspended, and what was queued goes in order once it is resumed", async () => {
  const { app, owner, bot, person, conversation } = await cluster.liveChat();
  await cluster.fault({ bot: bot.username, user_id: person.id, mode: "fail", retry_after: 600 });
  const texts = Array.from({ length: 20 }, (_, index) => `Queued ${index}`);
  for (const text of texts) await app.send(conversation, text);
  await untilResting(cluster, conversation);
  await setStatus(owner, "suspended");
  cluster.clock.advance({ minutes: 11 });
  await untilResting(cluster, conversation);
  expect(await person.received()).toEqual([]);
  await setStatus(owner, "active");
  expect(await person.nextTexts(20)).toEqual(texts);
});

test("a sandbox app whose key has expired sends nothing, by its webhook or its schedule", async () => {
  const app = await cluster.sandboxApp();
  const { person, conversation } = await cluster.join(app);
  const hook = await subscribeForTest(app, () => ({ reply: "Still here" }));
  const reminder = await app.send(conversation, "Reminder", { send_at: inHours(7.5 * 24) });
  cluster.clock.advance({ days: 8 });
  await person.say("Anyone?");
  await hook.next();
  const refused = () => cluster.sql`select error ->> 'channel_code' as code from webhook_deliveries
    where endpoint_id = ${hook.endpoint.id} and error is not null`;
  await eventually(async () => [...(await refused())]).toEqual([{ code: "sandbox_key_expired" }]);
  await eventually(async () => (await stored(reminder.body.id)).error?.channel_code).toBe("sandbox_key_expired");
  expect(await person.received()).toHaveLength(1);
});

test("a fault of ours before the call leaves a message queued, and not in doubt", async () => {
  const { app, person, conversation } = await cluster.liveChat();
  const { body } = await app.send(conversation, "Whole", { send_at: inHours(1) });
  await cluster.sql`update messages set plan = '[]' where id = ${body.id}`;
  cluster.clock.advance({ hours: 1 });
  await untilResting(cluster, conversation);
  await cluster.sql`update messages set plan = null where id = ${body.id}`;
  cluster.clock.advance({ minutes: 1 });
  expect((await app.outcome(body.id)).status).toBe("sent");
  expect((await person.next()).text).toBe("Whole");
});
