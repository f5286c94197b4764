import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { AUTO, chatOf, deliver, markdown, received, shown, stall } from "./helpers.ts";

const cluster = useCluster({ timing: { changeDeadlineMs: 4000, typingRenewal: 0.01 } });
const edit = ({ app }, id, content, more = {}) => app.patch(`/v1/messages/${id}`, { content, ...more });
const unsend = ({ app }, id) => app.delete(`/v1/messages/${id}`);
const texts = async ({ person }) => (await shown(person)).map(({ text }) => text);
const long = (...letters) => letters.map((letter) => letter.repeat(3000)).join("\n\n");

describe("editing", () => {
  test("is answered once the channel shows it", async () => {
    const chat = await cluster.chat();
    const { id } = await deliver(chat, { type: "buttons", text: "Pick", buttons: [{ id: "a", label: "A" }] });
    const { status, body } = await edit(chat, id, markdown("**Picked**"));
    expect(status).toBe(200);
    expect(body).toMatchObject({ id, status: "sent", content: markdown("**Picked**"), edited_at: expect.any(String) });
    const [message] = await shown(chat.person);
    expect(message).toMatchObject({ text: "Picked", edited: true, entities: [{ type: "bold" }] });
    expect(message.buttons).toBeUndefined();
    expect((await chat.app.get(`/v1/messages/${id}`)).body).toEqual(body);
  });

  test("that changes nothing is 200, whether we or Telegram notice", async () => {
    const chat = await cluster.chat();
    const sent = await deliver(chat, "Same");
    expect(await edit(chat, sent.id, "Same")).toMatchObject({ status: 200, body: sent });
    await cluster.fault({ user_id: chat.person.id, method: "editMessageText", mode: "lose_answer" });
    expect((await edit(chat, sent.id, "New")).status).toBe(200);
    expect(await texts(chat)).toEqual(["New"]);
  });

  test("a split message edits its parts, drops those left over, and cannot grow", async () => {
    const chat = await cluster.chat();
    const { id } = await deliver(chat, long("a", "b", "c"), AUTO);
    expect((await edit(chat, id, long("a", "x"), AUTO)).body.parts).toEqual({ total: 2, sent: 2 });
    expect((await texts(chat)).join("\n\n")).toBe(long("a", "x"));
    expect((await edit(chat, id, long("a", "b", "c"), AUTO)).status).toBe(422);
    const { body } = await edit(chat, id, "Short");
    expect([body.parts, body.delivered_as]).toEqual([undefined, undefined]);
    expect((await unsend(chat, id)).status).toBe(200);
    expect(await texts(chat)).toEqual([]);
  });

  test("that gets halfway says so, and the next one puts every part right", async () => {
    const chat = await cluster.chat();
    const { id } = await deliver(chat, long("a", "b", "c"), AUTO);
    await cluster.fault({ user_id: chat.person.id, method: "editMessageText", mode: "fail", status: 400, skip: 1 });
    expect((await edit(chat, id, long("x", "y", "z"), AUTO)).status).toBe(502);
    expect((await chat.app.get(`/v1/messages/${id}`)).body.delivered_as.reason).toMatch(/only some of its parts/);
    expect((await edit(chat, id, long("a", "b", "c"), AUTO)).body.delivered_as.reason).toMatch(/split into 3/);
    expect((await texts(chat)).join("\n\n")).toBe(long("a", "b", "c"));
  });

  test("that cannot remove a part changes none", async () => {
    const chat = await cluster.chat();
    const { id } = await deliver(chat, long("a", "b"), AUTO);
    await cluster.fault({ user_id: chat.person.id, method: "deleteMessage", mode: "fail", status: 400 });
    expect((await edit(chat, id, "Short")).status).toBe(502);
    expect((await texts(chat)).join("\n\n")).toBe(long("a", "b"));
  });

  test("a queued message leaves only in its new form", async () => {
    const chat = await cluster.chat();
    const wait = await stall(cluster, chat);
    const { body } = await chat.app.send(chat.conversation, "Draft");
    await wait.heard();
    expect((await edit(chat, body.id, long("a", "b"), AUTO)).body).toMatchObject({
      status: "queued",
      parts: { total: 2, sent: 0 },
    });
    wait.end();
    await chat.app.outcome(body.id);
    expect((await texts(chat)).join("\n\n")).toBe(long("a", "b"));
  });

  test("that cannot have its turn in time is a 503, and is not made later", async () => {
    const chat = await cluster.chat();
    const { id } = await deliver(chat, "First");
    const wait = await stall(cluster, chat);
    await chat.app.send(chat.conversation, "Second");
    await wait.heard();
    expect(await edit(chat, id, "Late")).toMatchObject({
      status: 503,
      body: { error: { channel_code: "outcome_open" } },
    });
    wait.end();
    await deliver(chat, "Third");
    expect(await texts(chat)).toEqual(["First", "Second", "Third"]);
  });

  test("is refused for the contact's message, an unsent one, and a contact who has left", async () => {
    const chat = await cluster.chat();
    await chat.person.say("Mine");
    const [theirs] = await received(chat.app, 1);
    expect([(await edit(chat, theirs.id, "No")).status, (await unsend(chat, theirs.id)).status]).toEqual([400, 400]);
    const [gone, kept] = [await deliver(chat, "Gone"), await deliver(chat, "Kept")];
    await unsend(chat, gone.id);
    expect((await edit(chat, gone.id, "No")).status).toBe(400);
    await cluster.join((await cluster.operatorApp()).test, chat.person);
    expect((await edit(chat, kept.id, "No")).body.error.channel_code).toBe("not_joined");
  });
});

describe("unsending", () => {
  test("removes every part, and may be repeated", async () => {
    const chat = await cluster.chat();
    const { id } = await deliver(chat, long("a", "b", "c"), AUTO);
    for (const _ of [1, 2]) expect(await unsend(chat, id)).toMatchObject({ status: 200, body: { status: "unsent" } });
    expect(await texts(chat)).toEqual([]);
  });

  test("a queued message keeps it from leaving", async () => {
    const chat = await cluster.chat();
    const wait = await stall(cluster, chat);
    const sends = [];
    for (const text of ["Head", "Middle", "Last"]) sends.push((await chat.app.send(chat.conversation, text)).body.id);
    await wait.heard();
    for (const id of sends.slice(0, 2)) expect((await unsend(chat, id)).body.status).toBe("unsent");
    wait.end();
    await chat.app.outcome(sends[2]);
    expect(await texts(chat)).toEqual(["Last"]);
  });

  test("a message that is halfway out stops the rest and removes what went", async () => {
    const chat = await cluster.chat();
    const wait = await stall(cluster, chat, { skip: 1 });
    const { body } = await chat.app.send(chat.conversation, long("a", "b", "c"), AUTO);
    await wait.heard();
    const unsending = unsend(chat, body.id);
    await expect.poll(() => cluster.sql`select from messages where id = ${body.id} and withdrawn`).toHaveLength(1);
    wait.end();
    expect((await unsending).body.status).toBe("unsent");
    expect(await texts(chat)).toEqual([]);
  });

  test("a message whose call is in flight waits for it, then removes it", async () => {
    const chat = await cluster.chat();
    await cluster.fault({ user_id: chat.person.id, method: "sendMessage", mode: "delay", seconds: 15 });
    const { body } = await chat.app.send(chat.conversation, "Oops");
    await expect
      .poll(() => cluster.sql`select from lanes where name = ${chat.conversation} and owner is not null`)
      .toHaveLength(1);
    const unsending = unsend(chat, body.id);
    await expect.poll(() => cluster.sql`select from messages where id = ${body.id} and withdrawn`).toHaveLength(1);
    await cluster.clearFaults();
    expect((await unsending).body.status).toBe("unsent");
    expect(await texts(chat)).toEqual([]);
  });

  test("too late is refused, and the message stays sent", async () => {
    const chat = await cluster.chat();
    const { id } = await deliver(chat, "Old");
    const description = "Bad Request: message can't be deleted for everyone";
    await cluster.fault({ user_id: chat.person.id, mode: "fail", status: 400, description });
    expect((await unsend(chat, id)).body.error).toMatchObject({ type: "outside_window", channel_code: "too_old" });
    expect((await chat.app.get(`/v1/messages/${id}`)).body.status).toBe("sent");
  });
});

describe("typing and read", () => {
  const typing = ({ app, conversation }, body) => app.post(`/v1/conversations/${conversation}/typing`, body);
  const actions = async ({ person }) => (await chatOf(cluster, person)).chat_actions;

  /** Whether the indicator is still being renewed, timed against another conversation's. */
  async function isRenewed(chat) {
    const witness = await cluster.chat();
    await typing(witness);
    await expect.poll(() => actions(witness), { timeout: 10_000 }).toBeGreaterThan(2);
    const before = await actions(chat);
    await expect.poll(() => actions(witness), { timeout: 10_000 }).toBeGreaterThan(8);
    await typing(witness, { state: "off" });
    return (await actions(chat)) > before;
  }

  test.each([
    ["the next send", (chat) => deliver(chat, "Done")],
    ["off", (chat) => typing(chat, { state: "off" })],
    ["60 seconds", () => cluster.clock.advance({ seconds: 60 })],
  ])("typing is renewed until %s", async (_, end) => {
    const chat = await cluster.chat();
    expect(await typing(chat)).toMatchObject({ status: 200, text: "{}" });
    expect((await chatOf(cluster, chat.person)).typing).toBe(true);
    expect(await isRenewed(chat)).toBe(true);
    await end(chat);
    expect(await isRenewed(chat)).toBe(false);
  });

  test("read says that Telegram has no such mark, and auto_read holds nothing up", async () => {
    const { app, conversation, person } = await cluster.chat();
    await app.patch("/v1/app", { settings: { auto_read: true } });
    await person.say("Seen?");
    await received(app, 1);
    expect((await app.post(`/v1/conversations/${conversation}/read`)).body.delivered_as.type).toBe("skipped");
    expect((await app.get(`/v1/capabilities?conversation=${conversation}`)).body.actions).toMatchObject({
      read: false,
      typing: true,
    });
  });

  test("both pass the gate's rules", async () => {
    const chat = await cluster.chat();
    await cluster.join((await cluster.operatorApp()).test, chat.person);
    expect((await typing(chat)).body.error.channel_code).toBe("not_joined");
    expect((await chat.app.post(`/v1/conversations/${chat.conversation}/read`)).status).toBe(403);
  });
});
