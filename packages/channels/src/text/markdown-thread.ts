import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { RichText } from "./rich-text.ts";

/** Parses one source at a time in a thread that runs only while there is work. A crash fails only the source in hand. */
export function createMarkdownThread(idleMs: number) {
  let worker: Worker | undefined;
  let idleTimer: NodeJS.Timeout | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  async function stop(): Promise<void> {
    clearTimeout(idleTimer);
    const stopping = worker;
    worker = undefined;
    await stopping?.terminate();
  }

  function start(): Worker {
    const started = startWorker();
    const forget = () => {
      if (worker === started) worker = undefined;
    };
    return started.on("error", forget).on("exit", forget);
  }

  async function ask(source: string): Promise<RichText> {
    clearTimeout(idleTimer);
    worker ??= start();
    const asked = worker;
    const settled = new AbortController();
    asked.ref();
    asked.postMessage(source);
    try {
      const [json] = await Promise.race([
        once(asked, "message", settled),
        once(asked, "exit", settled).then(([code]) => {
          throw new Error(`The markdown thread ended with code ${code}`);
        }),
      ]);
      return JSON.parse(json);
    } finally {
      settled.abort();
      asked.unref();
      idleTimer = setTimeout(stop, idleMs).unref();
    }
  }

  function enqueue<Result>(job: () => Promise<Result>): Promise<Result> {
    const result = queue.then(job);
    queue = result.then(ignore, ignore);
    return result;
  }

  return { parse: (source: string) => enqueue(() => ask(source)), close: () => enqueue(stop) };
}

function ignore(): void {}

function startWorker(): Worker {
  // The bundle has the worker as an entry of its own, beside every chunk.
  if (!import.meta.url.endsWith(".ts")) return new Worker(new URL("./markdown-worker.js", import.meta.url));

  // From the sources: Node 20 runs no TypeScript, and a thread inherits no loader.
  const entry = JSON.stringify(new URL("./markdown-worker.ts", import.meta.url));
  const script = `import("tsx/esm/api").then((tsx) => { tsx.register(); return import(${entry}); });`;
  return new Worker(script, { eval: true, execArgv: [] });
}
