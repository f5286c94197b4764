import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchBrowser } from "./browser.ts";

/** A browser for the enclosing `describe`. Gives a way to open the page, whose script errors fail the test. */
export function usePage() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  return async function open(url: string) {
    const page = await browser.newPage();
    const problems: string[] = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (entry) => entry.text().includes("Content Security Policy") && problems.push(entry.text()));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url);
    const log = page.getByRole("log");
    const box = page.getByRole("textbox", { name: "Message" });
    const write = async (text: string) => {
      await box.fill(text);
      await page.getByRole("button", { name: "Send", exact: true }).click();
    };
    const expectTexts = (texts: string[]) =>
      expect.poll(() => log.locator("article > span").allTextContents(), { timeout: 10_000 }).toEqual(texts);
    return { page, log, box, write, expectTexts };
  };
}
