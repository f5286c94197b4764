import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { AUTO, received } from "../content/helpers.ts";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { spawnSwitchboard } from "../support/processes.ts";
import { usePage } from "../support/simulator-page.ts";
import { eventually } from "../support/spec.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const buttons = ["Tea", "Coffee", "Juice", "Water"].map((label) => ({ id: label.toLowerCase(), label }));

async function shell(script, env) {
  return (await promisify(execFile)("sh", ["-c", script], { env: { PATH: process.env.PATH, ...env } })).stdout;
}

describeInBrowser("the chat page, from a new sender to a conversation with an app", () => {
  const open = usePage();

  /** Makes a sender, and leaves the dialog that connects it open. */
  async function make(kind) {
    const phone = await open(cluster.simulator.url);
    const button = (name) => phone.page.getByRole("button", { name, exact: true });
    await button("New sender").click();
    await button(kind).click();
    await button("Copy").waitFor();
    const command = await phone.page.getByRole("dialog").locator("pre").textContent();
    const owner = await cluster.operatorApp();
    const curl = async () => JSON.parse(await shell(command, { BASE_URL: cluster.url, LIVE_KEY: owner.live.key }));
    async function greet() {
      await button("Close").click();
      await phone.write("Hello");
      return (await owner.live.nextEvent("message.received")).conversation.id;
    }
    return { ...phone, button, command, owner, app: owner.live, curl, greet };
  }

  test("Telegram", async () => {
    const { app, curl, greet, expectTexts } = await make("Telegram bot");
    await curl();
    await app.send(await greet(), "Hi");
    await expectTexts(["Hello", "Hi"]);
  });

  test.each(["Slack workspace", "Discord server"])("%s: a direct chat and a channel", async (kind) => {
    const { page, app, curl, greet, write, button, expectTexts } = await make(kind);
    await curl();

    const root = kind.startsWith("Slack") ? "/workspaces" : "/servers";
    const { id } = (await cluster.simulate("GET", root)).data.at(-1);
    await eventually(async () => (await cluster.simulate("GET", `${root}/${id}`)).sockets).toBe(1);
    await app.send(await greet(), { type: "buttons", text: "Which?", buttons });
    await button("Tea").click();
    await app.nextEvent("message.received", ({ data }) => data.message.content.button_id === "tea");
    await page.getByLabel("Where").selectOption("#general");
    await write("@switchboard lunch?");
    const { conversation } = await app.nextEvent("message.received", (event) => event.conversation.kind === "group");
    await app.send(conversation.id, "At one");
    await expectTexts(["@switchboard lunch?", "At one"]);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${kind}.png` });
  });

  test("iMessage: tapbacks, typing both ways, read marks and numbered answers", async () => {
    const { page, log, box, button, write, command, owner, app, greet, expectTexts } = await make("iMessage line");
    // The shell reads the command, and the built program gets its words without npm's check of the build.
    const words = await shell(`npm() { shift 4; printf '%s\\n' "$@"; }; ${command}`, { APP_ID: owner.id });
    expect(await spawnSwitchboard(words.trim().split("\n"), { env: cluster.env }).exited).toMatchObject({
      code: 0,
      stderr: "",
    });
    const conversation = await greet();

    await app.post(`/v1/conversations/${conversation}/typing`);
    await page.getByText("typing…").waitFor();
    const { body: question } = await app.send(conversation, { type: "buttons", text: "Which?", buttons }, AUTO);
    await log.getByText("2. Coffee").waitFor();
    await button("Mark read").click();
    await app.nextEvent("message.read");
    await button("Mark read").waitFor({ state: "hidden" });

    await button("Reply, edit or react").last().press("Enter");
    await button("👍").waitFor();
    expect(await page.getByRole("toolbar").getByRole("button").count()).toBe(6);
    await button("👍").click();
    expect((await app.nextEvent("reaction.added")).data).toEqual({ message: question.id, emoji: "👍" });

    await box.fill("2");
    await app.nextEvent("typing.started");
    await write("2");
    expect((await received(app, 2))[1].content).toMatchObject({ type: "button_reply", button_id: "coffee" });

    await button("Attach").click();
    expect([await button("Location").isVisible(), await button("Block").isVisible()]).toEqual([false, false]);
    await page.reload();
    await expectTexts(["Hello", expect.stringContaining("Which?"), "2"]);
    await button("Reply, edit or react").last().press("Enter");
    await button("Unsend").click();
    await expectTexts(["Hello", expect.stringContaining("Which?")]);
  });

  test("WhatsApp: Meta's console, lists, statuses, templates and a person with no phone", async () => {
    const { page, log, button, write, app, curl, greet, expectTexts } = await make("WhatsApp number");
    const { id: sender, webhook } = await curl();
    await page.getByLabel("Callback URL").fill(webhook.url);
    await page.getByLabel("Verify token").fill("wrong");
    await button("Verify and save").click();
    await page.getByRole("dialog").locator(".problem").waitFor();
    await page.getByLabel("Verify token").fill(webhook.verify_token);
    await button("Verify and save").click();
    await page.getByText("Verified.").waitFor();
    const conversation = await greet();

    await app.send(conversation, { type: "buttons", text: "Which?", buttons }, AUTO);
    await log.getByText("delivered").waitFor();
    await button("Mark read").click();
    await app.nextEvent("message.read");
    await button("Juice").click();
    expect((await received(app, 2))[1].content).toMatchObject({ type: "button_reply", button_id: "juice" });
    await button("Reply, edit or react").first().press("Enter");
    await button("Reply").waitFor();
    expect(await button("Edit").isVisible()).toBe(false);
    await button("Close").click();

    const template = { name: "ready", language: "en_US" };
    const components = [{ type: "body", text: "Your order is ready." }];
    await app.post("/v1/templates", { sender, category: "utility", components, ...template });
    await button("Set up").click();
    await button("Approve ready").click();
    await app.nextEvent("template.status_changed");
    await button("Close").click();
    await app.send(conversation, { type: "template", ...template });
    await log.getByText("Your order is ready.").waitFor();

    await button("New person").click();
    await page.getByLabel("Name", { exact: true }).fill("Grace");
    await page.getByLabel("or user id").fill("US.111");
    await button("Add").click();
    await write("No phone");
    await expectTexts(["No phone"]);
    await received(app, 3);
    expect((await app.get("/v1/contacts?address=US.111")).body.data).toMatchObject([{ display_name: "Grace" }]);
  });
});
