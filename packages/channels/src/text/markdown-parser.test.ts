import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { parseMarkdown } from "./markdown.ts";
import { createMarkdownParser, type MarkdownParser } from "./markdown-parser.ts";
import { plainText } from "./rich-text.ts";

const LONG = "**a** 🎉 [b](c)\n".repeat(500);
const onCrash = vi.fn();
const onWorker = vi.fn<(worker: Worker) => void>();
let parser: MarkdownParser;

beforeEach(() => {
  vi.resetAllMocks();
  process.on("worker", onWorker);
  parser = createMarkdownParser({ onCrash, idleMs: 50 });
});

afterEach(async () => {
  process.off("worker", onWorker);
  await parser.close();
});

it("parses a short source without a thread", async () => {
  expect(await parser.parse("*a*")).toEqual(parseMarkdown("*a*"));
  expect(onWorker).not.toHaveBeenCalled();
});

it("parses long sources in one thread, which ends when idle and starts again", async () => {
  const exited = once(process, "worker").then(([worker]) => once(worker, "exit"));
  const sources = [LONG, `# b\n${LONG}`];
  expect(await Promise.all(sources.map(parser.parse))).toEqual(sources.map(parseMarkdown));
  expect(onWorker).toHaveBeenCalledTimes(1);
  await exited;
  expect(await parser.parse(LONG)).toEqual(parseMarkdown(LONG));
  expect(onCrash).not.toHaveBeenCalled();
});

it("tries again after a crash", async () => {
  onWorker.mockImplementationOnce((worker) => void worker.terminate());
  expect(await parser.parse(LONG)).toEqual(parseMarkdown(LONG));
  expect(onCrash).toHaveBeenCalledTimes(1);
});

it("gives the source as written after a second crash", async () => {
  onWorker.mockImplementation((worker) => void worker.terminate());
  expect(await parser.parse(LONG)).toEqual(plainText(LONG));
});
