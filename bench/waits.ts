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
  const options = { agent, method: body ? "POST" : "GET", headers: { authorization: `Bearer ${service.key}` } };
  const ended = { refused: 0, otherwise: 0 };

  function wait() {
    const asking = request(service.url + path, options, async (response) => {
      const text = Buffer.concat(await response.toArray().catch(() => [])).toString();
      ended[text.includes("too_many_waits") ? "refused" : "otherwise"]++;
    });
    asking.on("error", () => ended.otherwise++).end(JSON.stringify(body));
  }

  const times: number[] = [];
  try {
    for (let sent = 0; sent < count; sent += STEP) {
      for (let index = 0; index < STEP; index++) wait();
      const started = performance.now();
      await service.call("/v1/events", undefined, otherKey);
      times.push(performance.now() - started);
    }
    await sleep(3000);
    // Throws if the api has died, or has no room for another key's wait.
    await service.call("/v1/events?wait=1", undefined, otherKey);
    const waits = `${count - ended.refused - ended.otherwise} held, ${ended.refused} refused, ${ended.otherwise} ended otherwise`;
    return `${waits}; the other key's p95 ${quantile(times, 0.95).toFixed(0)} ms; peak memory ${peakMb().toFixed(0)} MB`;
  } finally {
    agent.destroy();
  }
}
