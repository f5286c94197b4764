import { afterEach, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { spawnNode, stopProcesses } from "../support/processes.ts";
import { echo, subscribe } from "../support/receiver.ts";

const cluster = useCluster({ roles: [] });
afterEach(stopProcesses);

// The command ends with `process.exit`, which would hide a leak.
const SCRIPT = `
  import { once } from "node:events";
  import { startApi } from "@switchboard/api";
  import { startDispatcher } from "@switchboard/dispatcher";
  import { startGate } from "@switchboard/gate";
  import { startPoller } from "@switchboard/poller";
  import { parseSettings } from "@switchboard/channels/settings";
  import { requireConfig } from "@switchboard/shared/config/config";
  import { openRuntime } from "@switchboard/shared/runtime/runtime";

  const runtime = await openRuntime(requireConfig(parseSettings(process.env)), { name: "all" });
  const roles = await Promise.all([startPoller, startGate, startDispatcher, startApi].map((start) => start(runtime)));
  const told = once(process, "SIGTERM");
  console.log("started");
  await told;
  await Promise.all(roles.map((role) => role.stop()));
  await runtime.close();
  setTimeout(() => {
    console.error("Left running:", process.getActiveResourcesInfo());
    process.exit(1);
  }, 5000).unref();`;

test("roles that have worked and stopped leave nothing running", async () => {
  const args = ["--import", "tsx", "--input-type=module", "-e", SCRIPT];
  const service = spawnNode(args, { env: cluster.env, cwd: process.cwd() });
  await service.waitFor(/started/);
  const { app, person, conversation } = await cluster.liveChat();
  await app.stream();
  await subscribe(app, echo);
  await person.say("Ping");
  await person.next();
  await app.post(`/v1/conversations/${conversation}/typing`, {});
  const content = { type: "text", format: "markdown", text: "**Long** ".repeat(400) };
  expect((await app.post(`/v1/conversations/${conversation}/messages`, { content })).status).toBe(202);
  await person.next();

  expect(await service.stop()).toMatchObject({ code: 0, stderr: "" });
});
