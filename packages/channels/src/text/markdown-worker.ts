import { parentPort } from "node:worker_threads";
import { parseMarkdown } from "./markdown.ts";

// The main thread reads JSON several times faster than a structured clone of many small objects.
parentPort?.on("message", (source: string) => parentPort?.postMessage(JSON.stringify(parseMarkdown(source))));
