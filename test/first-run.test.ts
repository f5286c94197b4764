import { fileURLToPath } from "node:url";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { awkwardFolder, freePorts, startUp } from "./cli/helpers.ts";
import { describeInBrowser, launchBrowser } from "./support/browser.ts";
import { spawnNode, stopProcesses } from "./support/processes.ts";

const AGENT = fileURLToPath(new URL("../examples/echo/agent.mjs", import.meta.url));

afterEach(stopProcesses);

describeInBrowser("a newcomer's first run", () => {
  // A first start makes a database, with fsync on.
  test("the example agent echoes on the chat page, before and after a restart", async () => {
    const [folder, ports] = [await awkwardFolder(), await freePorts()];
    const up = await startUp(folder, ports);
    const agent = spawnNode([AGENT], { env: { SWITCHBOARD_URL: up.base } });
    const [, link] = await agent.waitFor(/Open (\S+) and tap Start/);

    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const write = async (text) => {
      await page.getByRole("textbox", { name: "Message" }).fill(text);
      await page.getByRole("button", { name: "Send", exact: true }).click();
    };
    const texts = () => page.getByRole("log").locator("article > span").allTextContents();
    const expectTexts = (expected) => expect.poll(texts, { timeout: 20_000 }).toEqual(expected);

    await page.goto(link);
    await page.getByRole("button", { name: "Start" }).click();
    const joined = [`/start ${new URL(link).searchParams.get("start")}`, "You're connected to Echo. Say hello!"];
    await expectTexts(joined);
    await write("Hello 👋");
    const history = [...joined, "Hello 👋", "Hello 👋"];
    await expectTexts(history);

    expect((await up.pressCtrlC()).code).toBe(0);
    await startUp(folder, ports);
    await page.reload();
    await expectTexts(history);
    // A conversation keeps its order, so anything repeated by the restart would come before this echo.
    await write("Still there?");
    await expectTexts([...history, "Still there?", "Still there?"]);
    await agent.waitFor(/Echoed "Still there\?"/);
    expect(agent.output().match(/^Echoed .*/gm)).toEqual(['Echoed "Hello 👋"', 'Echoed "Still there?"']);
  });
});
