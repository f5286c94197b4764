import { once } from "node:events";
import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { peakMbSince } from "./support/memory.ts";
import { quantile, scaled } from "./support/runs.ts";
import { startService } from "./support/service.ts";

const mcpCall = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "next_turn", arguments: { wait: 50 } } };
const KINDS = [
  { name: "long polls", path: "/v1/events?wait=50" },
  { name: "claims", path: "/v1/turns/claim", body: { wait: 50 } },
  { name: "MCP calls", path: "/mcp", body: mcpCall },
];
/** New connections come in steps of this many, which the kernel's queue can take. */
const STEP = 250;

/** One key asks an api with a 256 MB heap for 10,000 waits, while another app's key reads. */
export async function manyWaits(): Promise<void> {
  const count = scaled(10_000, STEP);
  console.log(`  ${count} waits from one key, with a heap of 256 MB; target: the api lives and serves another key`);
  for (const kind of KINDS) {
    const service = await startService({ NODE_OPTIONS: "--max-old-space-size=256" });
    try {
      console.log(`    ${kind.name}: ${await measure(service, kind, count)}`);
    } finally {
      await service.stop();
    }
  }
}

async function measure(
  service: Awaited<ReturnType<typeof startService>>,
  { path, body }: (typeof KINDS)[number],
  count: number,
): Promise<string> {
  const otherKey = await service.createApp();
  const peakMb = peakMbSince(service.pids.api);
  const agent = new Agent({ keepAlive: true });
  // The "100 Continue" shows that a request has reached the api, and is not waiting in the kernel's queue.
  const headers = { authorization: `Bearer ${service.key}`, expect: "100-continue" };
  const options = { agent, method: body ? "POST" : "GET", headers };
  const ended = { refused: 0, answered: 0, failed: 0 };

  function beginWait() {
    const asking = request(service.url + path, options, async (response) => {
      const text = Buffer.concat(await response.toArray().catch(() => [])).toString();
      if (text.includes("too_many_waits")) ended.refused++;
      else ended[text.includes('"data":[]') ? "answered" : "failed"]++;
    });
    asking.on("error", () => ended.failed++).end(JSON.stringify(body));
    return once(asking, "continue");
  }

  const times: number[] = [];
  try {
    for (let sent = 0; sent < count; sent += STEP) {
      const arrived = Promise.allSettled(Array.from({ length: STEP }, beginWait));
      const started = performance.now();
      await service.call("/v1/events", undefined, otherKey);
      times.push(performance.now() - started);
      await arrived;
    }
    await sleep(3000);
    // Throws if the api has died, or has no room for another key's wait.
    await service.call("/v1/events?wait=1", undefined, otherKey);
    const waits = `${count - ended.refused - ended.failed} taken (${ended.answered} ran out), ${ended.refused} refused, ${ended.failed} failed`;
    return `${waits}; the other key's p95 ${quantile(times, 0.95).toFixed(0)} ms; peak memory ${peakMb().toFixed(0)} MB`;
  } finally {
    agent.destroy();
  }
}
