import { sendLane } from "@switchboard/core/lanes/names";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { deliver, stall } from "../content/helpers.ts";
import { connect } from "../mcp/support.ts";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { expectAccessible, useDashboard } from "../support/dashboard.ts";
import { subscribe } from "../support/receiver.ts";
import { signIn } from "../support/sign-in.ts";
import { turnsOf } from "../support/turns.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const REFUSED = { type: "permission", channel_code: "human_in_control" };
const HUMAN = { author: "human" };
const give = ({ app, conversation }, control) => app.patch(`/v1/conversations/${conversation}`, { control });
const controlOf = async ({ app, conversation }) => (await app.get(`/v1/conversations/${conversation}`)).body.control;
const queue = async ({ app, conversation }, text, more) => (await app.send(conversation, text, more)).body.id;
const eventOf = (app, type, text) => app.nextEvent(type, ({ data }) => data.message.content.text === text);

test.each(["liveChat", "lineChat", "numberChat"])("%s: the agent hands over, and a person hands back", async (kind) => {
  const chat = await cluster[kind]();
  const { app, person, conversation } = chat;
  const listed = async (control) => (await app.get(`/v1/conversations?control=${control}`)).body.data.length;
  expect([await listed("agent"), await listed("human")]).toEqual([1, 0]);

  await queue(chat, "One moment", { then_control: "human" });
  expect(await eventOf(app, "message.sent", "One moment")).toMatchObject({
    conversation: { control: "human" },
    data: { message: { author: "agent" } },
  });
  expect([await listed("agent"), await listed("human")]).toEqual([0, 1]);
  expect(await app.send(conversation, "Me again")).toMatchObject({ status: 403, body: { error: REFUSED } });
  await person.say("Anyone?");
  expect((await eventOf(app, "message.received", "Anyone?")).conversation.control).toBe("human");

  expect((await deliver(chat, "Ana joined", { author: "system" })).author).toBe("system");
  await deliver(chat, "Solved", { ...HUMAN, then_control: "agent" });
  await queue(chat, "Back");
  expect(await person.nextTexts(4)).toEqual(["One moment", "Ana joined", "Solved", "Back"]);
});

describe("under a person's control", () => {
  test("the agent is refused by frame, by MCP and in a webhook's reply", async () => {
    const chat = await cluster.liveChat();
    const { app, person, conversation } = chat;
    await give(chat, "human");
    const stream = await app.stream();
    stream.send({ type: "send", ref: 1, conversation, content: "Agent" });
    stream.send({ type: "send", ref: 2, conversation, content: "Staff", ...HUMAN });
    expect((await stream.answer(1)).error).toMatchObject(REFUSED);
    expect((await stream.answer(2)).message).toMatchObject(HUMAN);
    const mcp = await connect(cluster.url, app.key);
    expect(await mcp.refusal("reply", { conversation, content: "Agent" })).toMatchObject(REFUSED);
    await subscribe(app, () => ({ reply: "Agent" }), { events: ["message.received"] });
    await person.say("Hello?");
    await expect.poll(async () => (await app.get("/v1/webhook_deliveries")).body.data[0]?.error).toMatchObject(REFUSED);
  });

  test("the agent cannot type or edit, though it can unsend", async () => {
    const chat = await cluster.liveChat();
    const { app, conversation } = chat;
    const [agents, staffs] = [await deliver(chat, "Agent"), await deliver(chat, "Staff", HUMAN)];
    await give(chat, "human");
    const type = (body) => app.post(`/v1/conversations/${conversation}/typing`, body);
    const edit = ({ id }) => app.patch(`/v1/messages/${id}`, { content: "New" });
    for (const { body } of [await type({}), await edit(agents)]) expect(body.error).toMatchObject(REFUSED);
    const allowed = [type(HUMAN), type({ state: "off" }), edit(staffs), app.delete(`/v1/messages/${agents.id}`)];
    expect((await Promise.all(allowed)).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  });

  test("the agent's queue fails at once, even behind a person's message in a resting lane", async () => {
    const chat = await cluster.liveChat();
    const wait = await stall(cluster, chat, { bot: chat.bot.username });
    await queue(chat, "Staff", HUMAN);
    await wait.heard();
    const stale = await queue(chat, "Stale");
    await give(chat, "human");
    expect((await chat.app.outcome(stale)).error).toMatchObject(REFUSED);
    await give(chat, "agent");
    await queue(chat, "Fresh");
    wait.end();
    expect(await chat.person.nextTexts(2)).toEqual(["Staff", "Fresh"]);
  });

  test("the agent's scheduled message fails when it falls due", async () => {
    const chat = await cluster.liveChat();
    const id = await queue(chat, "Reminder", { send_at: new Date(cluster.clock.now() + 60_000).toISOString() });
    await give(chat, "human");
    expect((await chat.app.get(`/v1/messages/${id}`)).body.status).toBe("queued");
    cluster.clock.advance({ minutes: 1 });
    expect((await chat.app.outcome(id)).error).toMatchObject(REFUSED);
  });

  test("the agent's scheduled message fails when due, even behind a person's that hands back", async () => {
    const chat = await cluster.liveChat();
    const id = await queue(chat, "Reminder", { send_at: new Date(cluster.clock.now() + 5000).toISOString() });
    await give(chat, "human");
    const wait = await stall(cluster, chat, { bot: chat.bot.username });
    await queue(chat, "Staff", { ...HUMAN, then_control: "agent" });
    await wait.heard();
    cluster.clock.advance({ seconds: 5 });
    expect((await chat.app.outcome(id)).error).toMatchObject(REFUSED);
    wait.end();
    expect(await chat.person.nextTexts(1)).toEqual(["Staff"]);
  });

  test("a message that waited behind a download shows the control of when it is logged", async () => {
    const chat = await cluster.liveChat();
    await cluster.fault({
      bot: chat.bot.username,
      user_id: chat.person.id,
      method: "download",
      mode: "delay",
      seconds: 20,
    });
    await chat.person.act({ photo: true });
    await chat.person.say("Behind");
    await expect.poll(() => cluster.sql`select from items_of(${`${chat.conversation}/in`}, null)`).toHaveLength(2);
    await give(chat, "human");
    await cluster.clearFaults();
    expect((await eventOf(chat.app, "message.received", "Behind")).conversation.control).toBe("human");
  });
});

describe("then_control", () => {
  test("waits for its message, and stops what the agent queued behind it", async () => {
    const chat = await cluster.liveChat();
    const wait = await stall(cluster, chat, { bot: chat.bot.username });
    await queue(chat, "One moment", { then_control: "human" });
    const behind = await queue(chat, "Also");
    await wait.heard();
    expect(await controlOf(chat)).toBe("agent");
    wait.end();
    expect((await chat.app.outcome(behind)).error).toMatchObject(REFUSED);
  });

  test("does nothing if its message fails", async () => {
    const chat = await cluster.liveChat();
    await cluster.fault({
      bot: chat.bot.username,
      user_id: chat.person.id,
      method: "sendMessage",
      mode: "fail",
      status: 400,
    });
    expect((await deliver(chat, "One moment", { then_control: "human" })).status).toBe("failed");
    expect(await controlOf(chat)).toBe("agent");
  });

  test("in a webhook's reply follows the last piece", async () => {
    const chat = await cluster.liveChat();
    await subscribe(chat.app, () => ({ reply: ["One", "Two"], then_control: "human" }), {
      events: ["message.received"],
    });
    await chat.person.say("A person, please");
    expect((await eventOf(chat.app, "message.sent", "One")).conversation.control).toBe("agent");
    expect((await eventOf(chat.app, "message.sent", "Two")).conversation.control).toBe("human");
  });
});

describeInBrowser("the dashboard", () => {
  const dashboard = useDashboard(cluster);

  test("takes over, shows the queue, replies as a person and hands back", async () => {
    const me = await signIn(cluster);
    const { app } = (await me.post("/apps", { name: "Shop" })).body;
    const { key } = (await me.post(`/apps/${app.id}/test/keys`, {})).body;
    const client = Object.assign(cluster.client(key), { joinCode: app.sandbox_join_code });
    const { person, conversation } = await cluster.join(client);
    await person.say("A person, please");
    await client.nextEvent("message.received");
    await deliver({ app: client, conversation }, "One moment");

    const page = await dashboard.open(me, `/apps/${app.id}/test/queue/${conversation}`);
    await page.getByText("Nobody is waiting").waitFor();
    await page.getByRole("button", { name: "Take over" }).click();
    await page.getByRole("link", { name: /Queue 1\s*, 1 awaiting/ }).waitFor();
    await page.getByText("Awaits an answer").waitFor();
    await expectAccessible(page);

    await page.getByLabel("Reply", { exact: true }).fill("Ana here");
    await page.keyboard.press("Enter");
    expect(await person.nextTexts(2)).toEqual(["One moment", "Ana here"]);
    const bubble = page.getByRole("log").getByRole("listitem").filter({ hasText: "Ana here" });
    await bubble.getByText(me.user.name ?? me.user.email, { exact: true }).waitFor();
    await page.getByRole("link", { name: /Queue 1\s*, 0 awaiting/ }).waitFor();
    await page.getByRole("button", { name: "Hand back" }).click();
    await page.getByText("Nobody is waiting").waitFor();
  });

  test("shows a failed turn in the queue with its cause, until staff reply", async () => {
    const me = await signIn(cluster);
    const { app } = (await me.post("/apps", { name: "Shop" })).body;
    const { key } = (await me.post(`/apps/${app.id}/test/keys`, {})).body;
    const client = Object.assign(cluster.client(key), { joinCode: app.sandbox_join_code });
    const { person, conversation } = await cluster.join(client);
    await person.say("Hello?");
    const { next, release } = turnsOf(client);
    for (let count = 0; count < 5; count++) await release(await next(), { error: "The model is <b>down</b>" });

    const page = await dashboard.open(me, `/apps/${app.id}/test/queue/${conversation}`);
    await page.getByRole("region", { name: "Inbox" }).getByText("The agent failed").waitFor();
    await page.getByText("For developers").click();
    await page.getByText("The model is <b>down</b>").first().waitFor();
    await page.getByLabel("Reply", { exact: true }).fill("Ana here");
    await page.keyboard.press("Enter");
    await page.getByText("Nobody is waiting").waitFor();
  });
});

test("a send that was judged just before a hand-over, and stored after it, does not leave", async () => {
  const chat = await cluster.liveChat();
  const { app, sender, person, conversation } = chat;
  const lane = sendLane(chat.owner.id, sender.id, conversation);
  // With time still, the gate has no other reason to read the conversation again.
  const now = vi.spyOn(cluster.clock, "now").mockReturnValue(cluster.clock.now());
  onTestFinished(() => now.mockRestore());
  const { sending } = await cluster.sql.begin(async (sql) => {
    await sql`insert into lanes ${sql({ ...lane, due_at: new Date(), item: sql.json({}) })}`;
    const sending = app.send(conversation, "Too late");
    const blocked = () => sql`select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`;
    await expect.poll(blocked, { interval: 5 }).toHaveLength(1);
    await sql`delete from lanes where name = ${lane.name}`;
    await sql`update conversations set control = 'human' where id = ${conversation}`;
    return { sending };
  });
  expect((await sending).status).toBe(202);
  await deliver(chat, "Staff", HUMAN);
  expect((await person.received()).map(({ text }) => text)).toEqual(["Staff"]);
  expect((await eventOf(app, "message.failed", "Too late")).data.message.error).toMatchObject(REFUSED);
});
