import { cpus, totalmem } from "node:os";
import { broadcast } from "./broadcast.ts";
import { distantChannels } from "./channels.ts";
import { counts } from "./counts.ts";
import { echoLatency, echoRate } from "./echo.ts";
import { exportMemory } from "./export.ts";
import { busyGroup } from "./group.ts";
import { idleBots } from "./idle-bots.ts";
import { idleSockets } from "./idle-sockets.ts";
import { isolation } from "./isolation.ts";
import { markdownStall } from "./markdown.ts";
import { neighbours } from "./neighbours/neighbours.ts";
import { resume } from "./resume.ts";
import { search } from "./search.ts";
import { sendRate } from "./sends.ts";
import { startup } from "./startup.ts";
import { steady } from "./steady.ts";
import { stored } from "./stored.ts";
import { streams } from "./streams.ts";
import { claimFromBacklog } from "./turns/backlog.ts";
import { idleClaims } from "./turns/idle.ts";
import { turnLatency } from "./turns/latency.ts";
import { uploadMemory } from "./uploads.ts";
import { manyWaits } from "./waits.ts";

const WORKLOADS: Record<string, () => Promise<void>> = {
  echo: echoRate,
  "echo-latency": echoLatency,
  sends: sendRate,
  counts,
  channels: distantChannels,
  isolation,
  neighbours,
  group: busyGroup,
  broadcast,
  export: exportMemory,
  markdown: markdownStall,
  uploads: uploadMemory,
  startup,
  resume,
  streams,
  waits: manyWaits,
  "idle-bots": idleBots,
  "idle-sockets": idleSockets,
  "turns-latency": turnLatency,
  "turns-idle": idleClaims,
  "turns-backlog": claimFromBacklog,
  search,
  stored,
  steady,
};

const TURNS = Object.keys(WORKLOADS).filter((name) => name.startsWith("turns-"));

const chosen = process.argv.slice(2).flatMap((name) => (name === "turns" ? TURNS : name));
const unknown = chosen.find((name) => !(name in WORKLOADS));
if (unknown) {
  console.error(`There is no workload called ${unknown}: choose from ${Object.keys(WORKLOADS).join(", ")}.`);
  process.exit(1);
}

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${cpus().length} × ${cpus()[0]?.model}, ${memory}, Node ${process.versions.node}`);
for (const [name, run] of Object.entries(WORKLOADS)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  console.log(`\n${name}`);
  await run();
}
