import { setTimeout as sleep } from "node:timers/promises";
import { startSimulator } from "@switchboard/simulator";
import { cpuSince } from "./support/cpu.ts";
import { eachRun, spreadOf } from "./support/figures.ts";
import { residentMb } from "./support/memory.ts";
import { scaled } from "./support/runs.ts";
import { startService } from "./support/service.ts";
import { inParallel } from "./support/until.ts";

/** Longer than Discord's heartbeat. */
const WINDOW_MS = 45_000;

/** 50 Slack apps and 50 Discord bots that nobody writes to, against the same service before it had any. */
export async function idleSockets(): Promise<void> {
  const senders = scaled(100);
  const simulator = await startSimulator({ port: 0 });
  const ask = async (path: string, body?: string) =>
    (await (await fetch(simulator.url + path, { method: body ? "POST" : "GET", body })).json()) as Record<
      string,
      string
    >;
  const service = await startService({
    SLACK_API_ROOT: `${simulator.url}/slack/api`,
    DISCORD_API_ROOT: `${simulator.url}/discord/api`,
  });
  const megabytes = () =>
    ["api", "gate", "dispatcher", "poller"].reduce((sum, role) => sum + residentMb(service.pids[role]), 0);
  try {
    await sleep(scaled(10_000));
    const before = megabytes();
    await inParallel(senders, 8, async (index) => {
      const [channel, noun] = index % 2 ? ["slack", "/workspaces"] : ["discord", "/servers"];
      const { id, bot_token, app_token } = await ask(noun, "{}");
      await service.call("/v1/senders", { channel, bot_token, app_token });
      while (!(await ask(`${noun}/${id}`)).sockets) await sleep(50);
    });
    await sleep(scaled(20_000));
    const runs = await eachRun(async () => {
      const [cpu, started] = [cpuSince(service.pids), performance.now()];
      await sleep(scaled(WINDOW_MS));
      const { mocks: _, ...used } = cpu();
      const percent = (100 * Object.values(used).reduce((sum, ms) => sum + ms, 0)) / (performance.now() - started);
      return { percent, megabytes: megabytes() - before };
    });
    console.log(
      `  % of a core for ${senders} senders, all roles and servers: ${spreadOf(runs, "percent", 1)}; target: under 3`,
    );
    console.log(`  MB that they add to the roles: ${spreadOf(runs, "megabytes")}; target: under 100`);
  } finally {
    await service.stop();
    await simulator.stop();
  }
}
