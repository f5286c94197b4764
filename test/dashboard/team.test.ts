import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { expectAccessible, useDashboard } from "../support/dashboard.ts";
import { button, ownedLiveChat } from "../support/staff.ts";

describeInBrowser("the dashboard for a business", () => {
  const cluster = useCluster();
  const dashboard = useDashboard(cluster);
  const see = (within, text) => within.getByText(text).first().waitFor();

  test("staff join by a link, take a chat and are removed", async () => {
    const { open, person, conversation } = await ownedLiveChat(cluster, dashboard, "Ada");
    const page = await open("team");
    await button(page, "Invite someone").click();
    await button(page, "Make link").click();
    const link = await page.getByRole("dialog").locator("code").textContent();
    await button(page, "Done").click();

    const sams = await dashboard.open(undefined, link);
    await sams.getByLabel("Your name").fill("Sam <b>");
    await expectAccessible(sams);
    await button(sams, "Join").click();
    await sams.getByRole("link", { name: /Ada/ }).click();
    const pages = await sams.getByRole("navigation").getByRole("link").allTextContents();
    expect(pages).toEqual(["Conversations", "Queue", "Your apps", "Documentation"]);
    await button(sams, "Take over").click();
    await see(sams, "Sam <b> is in control.");
    await sams.getByRole("textbox", { name: /repl/i }).fill("Here for you");
    await sams.keyboard.press("Enter");
    expect((await person.next()).text).toBe("Here for you");

    const owners = await open(`queue/${conversation}`);
    await see(owners, "With Sam <b>");
    await see(owners.getByRole("log"), "Sam <b>");
    await expectAccessible(owners);
    await see(page, "Joined as staff");
    await expectAccessible(page);
    await button(page, "Remove Sam <b>").click();
    await button(page, "Remove member").click();
    await see(sams, "This service signs people in by link");
  });

  test("a limited key has only what was ticked", async () => {
    const page = await (await ownedLiveChat(cluster, dashboard)).open("keys");
    await button(page, "Create a limited key…").click();
    await page.getByLabel("send", { exact: true }).check();
    await expectAccessible(page);
    await button(page, "Create").click();
    await button(page, "Done").click();
    await see(page, "read, send");
  });

  test("a broadcast shows its progress and is cancelled", async () => {
    const { open, app, sender, contact } = await ownedLiveChat(cluster, dashboard);
    const strangers = Array.from({ length: 20 }, (_, index) => ({ address: `${index + 1}`, content: `Hi ${index}` }));
    await app.post("/v1/broadcasts", {
      sender: sender.id,
      content: "We are closed on Monday",
      to: [{ contact }, { address: "nobody" }, ...strangers],
    });
    const page = await open("broadcasts");
    await see(page, "1 sent, 16 failed, 0 skipped, 5 waiting");
    await expectAccessible(page);
    await page.getByRole("link", { name: "We are closed on Monday" }).click();
    await see(page, "The rest go on by themselves");
    await expectAccessible(page);
    await button(page, "Cancel the rest…").click();
    await button(page, "Cancel broadcast").click();
    await see(page, "5 skipped, 0 waiting");
  });

  test("a chat shows the person's other channels, and exports them", async () => {
    const { open, app, owner, contact, conversation } = await ownedLiveChat(cluster, dashboard);
    const { bot } = await cluster.liveApp(owner);
    await cluster.person(bot.username).say("From my other phone");
    const other = await app.nextEvent("message.received", (event) => event.conversation.id !== conversation);
    for (const id of [contact, other.conversation.contact])
      await app.patch(`/v1/contacts/${id}`, { external_id: "u1", metadata: { Plan: "gold" } });
    const page = await open(`conversations/${conversation}`, { viewport: { width: 1500, height: 900 } });
    await see(page.getByRole("complementary"), "They: From my other phone");
    await expectAccessible(page);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Export their data" }).click(),
    ]);
    expect(download.suggestedFilename()).toBe(`${contact}.json`);
  });
});
