import { createScraper } from "@switchboard/cli/running/scrape";

/** Samples by their full name, such as `switchboard_workers{role="gate"}`. */
export function parseSamples(text) {
  const lines = text.split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(lines.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
}

export const scrape = async (runtime) => parseSamples(await createScraper(runtime)());
