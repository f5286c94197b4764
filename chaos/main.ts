import { randomInt } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { check } from "./checker/checks.ts";
import { figures } from "./checker/figures.ts";
import { planFaults } from "./faults/plan.ts";
import type { History } from "./history.ts";
import { createRandom } from "./random.ts";
import { runChaos } from "./run.ts";

const USAGE = "Usage: npm run chaos -- [--seed N] [--faults N] [--messages N] [--gap MS] [--only KIND,KIND:ROLE]";
const EXAMPLES = 5;

function readOptions() {
  try {
    const text = { type: "string" } as const;
    const { values } = parseArgs({ options: { seed: text, faults: text, messages: text, gap: text, only: text } });
    const whole = (name: "seed" | "faults" | "messages" | "gap", usual: number, least = 0) => {
      const value = Number(values[name] ?? usual);
      if (Number.isSafeInteger(value) && value >= least) return value;
      throw new RangeError(`--${name} takes a whole number from ${least}.`);
    };
    const seed = whole("seed", randomInt(1_000_000));
    // Most faults last longer than the usual gap, so they overlap.
    const [count, gapMs] = [whole("faults", 28), whole("gap", 1500, 1)];
    const plan = planFaults(createRandom(seed, "faults"), { count, gapMs, only: values.only?.split(",") });
    return { seed, plan, durationMs: (count + 1) * gapMs, messages: whole("messages", 4000, 1) };
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

/** Prints the figures and the verdicts, and gives whether every check held. */
function report(history: History): boolean {
  console.log(`\n${figures(history).join("\n")}\n`);
  const results = check(history);
  for (const { name, violations } of results) {
    console.log(violations.length === 0 ? `ok      ${name}` : `FAILED  ${name} (${violations.length})`);
    for (const violation of violations.slice(0, EXAMPLES)) console.log(`          ${violation}`);
  }
  return results.every(({ violations }) => violations.length === 0);
}

const options = readOptions();
const dataDir = await mkdtemp(join(tmpdir(), "switchboard-chaos-"));
const history: History = {
  written: [],
  shown: [],
  spoilt: [],
  polls: [],
  posts: [],
  acks: [],
  attempts: [],
  stream: [],
  log: [],
  faults: [],
  exits: [],
  turns: { written: [], shown: [], log: [], reported: [] },
  broadcasts: { listed: [], shown: [], counts: { waiting: 0, sent: 0, failed: 0, skipped: 0 } },
  sockets: { written: [], shown: [], log: [] },
};
const stops: (() => Promise<unknown>)[] = [];
const interrupted = new Promise<"interrupted">((resolve) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve("interrupted"));
});

async function runAndCheck(): Promise<"passed" | "failed"> {
  const hasSettled = await runChaos(history, { ...options, dataDir, onStop: (step) => stops.push(step) });
  const holds = report(history);
  if (!hasSettled) console.log("FAILED  work was left that had stopped moving");
  return holds && hasSettled ? "passed" : "failed";
}

console.log(`Seed ${options.seed}: ${options.plan.length} faults over ${options.messages} messages`);
const result = await Promise.race([runAndCheck(), interrupted]).catch((error) => {
  console.error(error, ...history.exits);
  return "failed";
});
for (const stop of stops.reverse()) await stop();
console.log(`\nSeed ${options.seed} ${result} after ${Math.round(process.uptime())} s.`);
if (result === "failed") {
  await writeFile(join(dataDir, "history.json"), JSON.stringify(history));
  console.log(`The history, the logs and the database are in ${dataDir}.`);
} else {
  await rm(dataDir, { recursive: true, force: true, maxRetries: 5 });
}
// The mocks and the clients end with this process, and so does a server that a fault was just starting.
process.exit(result === "passed" ? 0 : 1);
