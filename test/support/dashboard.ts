import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { projectPath } from "@switchboard/shared/util/project-path";
import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { launchBrowser } from "./browser.ts";

const DESKTOP = { width: 1280, height: 800 };
/** Chromium logs every refusal by the API, which a page shows and a test may intend. */
const REFUSAL = /^Failed to load resource: the server responded with a status of 4/;

/** A browser on a freshly built dashboard. A test fails if one of its pages logs an error or breaks the CSP. */
export function useDashboard(cluster) {
  let browser: Browser;
  const contexts = [];
  const faults = [];

  beforeAll(async () => {
    await promisify(execFile)(process.execPath, [projectPath("apps/dashboard/build.mjs")]);
    browser = await launchBrowser();
  });
  afterEach(async () => {
    const seen = [...faults];
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    faults.length = 0;
    expect(seen).toEqual([]);
  });
  afterAll(() => browser?.close());

  return {
    /** A path under /admin, or a whole URL, as someone from `signIn` or as nobody. */
    async open(person, path, options = {}) {
      const context = await browser.newContext({ viewport: DESKTOP, reducedMotion: "reduce", ...options });
      contexts.push(context);
      context.setDefaultTimeout(15_000);
      if (person) {
        const [, name, value] = person.cookie.match(/^([^=]+)=([^;]*)/);
        await context.addCookies([{ name, value, domain: new URL(cluster.url).hostname, path: "/admin" }]);
      }
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on("console", (line) => line.type() === "error" && !REFUSAL.test(line.text()) && faults.push(line.text()));
      await page.goto(path.startsWith("/") ? `${cluster.url}/admin${path}` : path);
      return page;
    },
  };
}

let shots = 0;

/** For looking at the pages: `SCREENSHOTS=folder npm test -- test/dashboard`. */
async function saveScreenshots(page, colorScheme) {
  const name = `${process.env.SCREENSHOTS}/${expect.getState().currentTestName.split(" > ").at(-1).slice(0, 30)} ${shots++}`;
  const size = page.viewportSize();
  await page.screenshot({ path: `${name} ${colorScheme}.png` });
  await page.setViewportSize({ width: 390, height: 800 });
  await page.screenshot({ path: `${name} ${colorScheme} phone.png` });
  await page.setViewportSize(size);
}

/** axe-core finds nothing serious: in light by every rule, and in dark by contrast, which is all that differs. */
export async function expectAccessible(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  for (const [colorScheme, rules] of [
    ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }],
    ["light", {}],
  ]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate((it) => window.axe.run({ ...it, resultTypes: ["violations"] }), rules);
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${colorScheme}, ${id}: ${node.html}`));
    expect(serious).toEqual([]);
    if (process.env.SCREENSHOTS) await saveScreenshots(page, colorScheme);
  }
}
