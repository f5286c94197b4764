import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { describe, test } from "vitest";

// The headless shell comes first, because a full browser spends much of a test on drawing its own window.
const PROGRAM_NAMES = [
  "chromium-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
];
const NOT_FOUND = "no Chromium was found: install it, or set CHROMIUM_PATH to its program";

/** Starts a headless Chromium, which the caller closes. */
export function launchBrowser(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(`Cannot start a browser, because ${NOT_FOUND}.`);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A `describe` for tests that need a browser. Without one they are skipped aloud, except in CI, where they fail. */
export function describeInBrowser(name: string, defineTests: () => void): void {
  if (findChromium()) {
    describe(name, defineTests);
  } else if (process.env.CI) {
    test(name, () => {
      throw new Error(`Browser tests must run in CI, but ${NOT_FOUND}.`);
    });
  } else {
    // Not console.warn, whose output Vitest may leave out for a file in which nothing ran.
    process.stderr.write(`Skipping the browser tests "${name}", because ${NOT_FOUND}.\n`);
    describe.skip(name, defineTests);
  }
}

function findChromium(): string | undefined {
  const { CHROMIUM_PATH, PATH = "" } = process.env;
  if (CHROMIUM_PATH) return isProgram(CHROMIUM_PATH) ? CHROMIUM_PATH : undefined;
  return PROGRAM_NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name))).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
