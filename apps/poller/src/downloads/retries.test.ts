import { expect, test } from "vitest";
import { DownloadError, nextTry } from "./retries.ts";

/** How many minutes pass before the file is given up, looking no further than 10,000 tries. */
function patience(error, tries = {}) {
  let ms = 0;
  for (let count = 0; count < 10_000; count++) {
    const next = nextTry(tries, error);
    if (!next) return Math.round(ms / 60_000);
    Object.assign(tries, next.tries);
    ms += next.waitMs;
  }
  return "for ever";
}

test("how long a file waits depends on whose trouble it is, and ours uses up none of the vendor's time", () => {
  const tries = {};
  expect(patience(new Error("ENOSPC"), tries)).toBe("for ever");
  expect(patience(new DownloadError("away", ""), tries)).toBe(60);
  expect(patience(new DownloadError("refused", ""))).toBe(2);
  expect(patience(new DownloadError("unauthorized", "")) / 60).toBeCloseTo(72, 0);
});
