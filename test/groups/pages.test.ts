import { expect, test } from "vitest";
import { describeInBrowser } from "../support/browser.ts";
import { useCluster } from "../support/cluster.ts";
import { expectAccessible, useDashboard } from "../support/dashboard.ts";
import { signIn } from "../support/sign-in.ts";
import { usePage } from "../support/simulator-page.ts";
import { eventually } from "../support/spec.ts";
import { openGroup } from "./helpers.ts";

const cluster = useCluster();

test("the inbox finds a person who has written only in a group", async () => {
  const { owner, member, hears, conversation } = await openGroup(cluster);
  await member("Zoë Quist").say("Jeeves, hello");
  await hears("Jeeves, hello");
  const operator = await signIn(cluster, undefined, { operator: true });
  const { body } = await operator.get(`/apps/${owner.id}/live/inbox?q=zoe`);
  expect(body.data).toMatchObject([{ conversation: { id: conversation } }]);
});

describeInBrowser("groups in a browser", () => {
  const open = usePage();
  const dashboard = useDashboard(cluster);

  test("the simulator's page plays a group with several people and privacy mode", async () => {
    const { app, bot, sender } = await cluster.liveApp();
    await app.patch(`/v1/senders/${sender.id}`, { groups: "all" });
    const { page, log, write, expectTexts } = await open(`${cluster.simulator.url}/${bot.username}`);
    await page.getByRole("button", { name: "New group" }).click();
    await page.getByLabel("Title").fill("Family");
    await page.getByRole("button", { name: "Create" }).click();
    await page.getByRole("heading", { name: "Family" }).waitFor();
    await write("Unheard");
    await log.getByText("The bot did not get this.").waitFor();
    await page.getByLabel("Bot is admin").check();
    await eventually(async () => (await cluster.simulate("GET", `/groups?bot=${bot.username}`)).data[0].admin).toBe(
      true,
    );
    await page.getByRole("button", { name: "New person" }).click();
    await page.getByLabel("Name", { exact: true }).fill("Bea");
    await page.getByRole("button", { name: "Add", exact: true }).click();
    await log.getByRole("article", { name: "From Alex" }).waitFor();
    await write("Heard");
    const { conversation, data } = await app.nextEvent("message.received");
    expect(data.message.content.text).toBe("Heard");
    await app.send(conversation.id, "Hello, Bea");
    await expectTexts(["Unheard", "Heard", "Hello, Bea"]);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/simulator group.png` });
  });

  test("the dashboard shows writers and threads, and changes what a sender hears", async () => {
    const { app, owner, sender, ada, bob, hears } = await openGroup(cluster, { groups: "context" }, { forum: true });
    const { id: topic } = await ada.act({ new_topic: "Trips" });
    await bob.say("Rome?", { topic });
    await ada.say("Jeeves, book it", { topic });
    await hears("Jeeves, book it");
    const page = await dashboard.open(
      await signIn(cluster, undefined, { operator: true }),
      `/apps/${owner.id}/live/conversations`,
    );
    await page.getByRole("link", { name: /Family › Trips.*Ada: Jeeves, book it/ }).click();
    await page
      .getByRole("log")
      .getByRole("listitem")
      .filter({ hasText: /Bob.*Rome\?.*Not to the bot/ })
      .waitFor();
    await expectAccessible(page);
    await page.getByRole("link", { name: "Senders" }).click();
    await page.getByLabel("Wake words").fill("Jeeves, hey bot");
    await page.getByRole("button", { name: "Save" }).click();
    await page.getByText("All", { exact: true }).click();
    await eventually(async () => (await app.get(`/v1/senders/${sender.id}`)).body).toMatchObject({
      groups: "all",
      wake_words: ["Jeeves", "hey bot"],
    });
    await expectAccessible(page);
  });
});
