import { createVault } from "@switchboard/shared/runtime/secrets";
import { afterEach, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { eventually, pauseRole } from "../support/spec.ts";

const cluster = useCluster();
afterEach(stopProcesses);

test("a gate whose clock is a year ahead removes nothing", async () => {
  const { app } = await cluster.liveChat();
  await pauseRole(cluster, "gate");
  const ahead = "const now=Date.now;Date.now=()=>now()+365*864e5";
  const env = {
    ...cluster.env,
    LOG_LEVEL: "info",
    NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(ahead)}`,
  };
  const [said] = await spawnSwitchboard(["serve", "gate"], { env }).waitFor(/differ by over an hour|Retention removed/);
  expect(said).toMatch(/differ/);
  expect(await app.events()).toHaveLength(2);
});

test("a gate that cannot open a token leaves the message queued", async () => {
  const { app, bot, sender, person, conversation } = await cluster.liveChat();
  const sealWith = (vault) =>
    cluster.sql`update senders set credentials = ${vault.seal(bot.token)} where id = ${sender.id}`;
  await sealWith(createVault("another key, of thirty-two characters"));
  const { body } = await app.send(conversation, "Patience");
  await eventually(
    () => cluster.sql`select from lanes where name = ${conversation} and due_at > ${body.created_at}`,
  ).toHaveLength(1);
  await sealWith(cluster.runtime.vault);
  expect((await app.outcome(body.id)).status).toBe("sent");
  expect((await person.next()).text).toBe("Patience");
});
