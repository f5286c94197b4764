import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createFiles } from "@switchboard/core/files/files";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { received } from "../content/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { download, pdf, png, upload, uploaded } from "../support/files.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { eventually, extraApi } from "../support/spec.ts";
import { stored } from "./helpers.ts";

const cluster = useCluster({ env: { LOG_LEVEL: "silent" } });
afterEach(stopProcesses);
const folder = () => join(cluster.env.DATA_DIR, "files");
const otherDisk = () => ({ DATA_DIR: join(cluster.env.DATA_DIR, "other") });

async function restart(role, settings = {}) {
  await cluster.stopRole(role);
  return cluster.start(role, settings);
}

/** Moves the clock through a file's retries until it has failed `count` times in this way. */
async function untilTried(conversation, counter, count) {
  const tries = async () => {
    cluster.clock.advance({ minutes: 2 });
    const [head] = await cluster.sql`select item from items_of(${`${conversation}/in`}, null) order by position`;
    return head?.item[counter] ?? 0;
  };
  await expect.poll(tries, { timeout: 25_000 }).toBeGreaterThanOrEqual(count);
}

async function contentsOnceDue(app, count) {
  const hurry = setInterval(() => cluster.clock.advance({ minutes: 2 }), 50);
  return (await received(app, count).finally(() => clearInterval(hurry))).map(({ content }) => content);
}

async function doctorOnFiles() {
  const { stdout } = await spawnSwitchboard(["doctor", "--json"], { env: cluster.env }).exited;
  const failures = JSON.parse(stdout).findings.filter(({ check, status }) => check === "files" && status === "failure");
  return failures.map(({ message }) => message).join("\n");
}

test("a photo outwaits a folder that is away, the operator is told, and other people are heard", async () => {
  const { runtime } = await restart("poller");
  const [{ app, person, conversation }, other] = [await cluster.chat(), await cluster.chat()];
  await mkdir(folder(), { recursive: true });
  await rename(folder(), `${folder()}.away`);
  await writeFile(folder(), "");
  await person.act({ photo: true });
  await person.say("after");
  await untilTried(conversation, "ownFaults", 9);
  await other.person.say("Not waiting");
  await received(other.app, 1);
  expect(await runtime.metrics.text()).toMatch(/switchboard_file_faults_total\{during="receive"\} [1-9]/);
  expect(await doctorOnFiles()).toContain("wait for a fault of ours: 1");

  await rm(folder());
  await rename(`${folder()}.away`, folder());
  const contents = await contentsOnceDue(app, 2);
  expect(contents).toMatchObject([{ type: "media" }, { text: "after" }]);
  expect((await download(app, contents[0])).status).toBe(200);
});

test("a photo waits for a poller that can open the sender's credentials", async () => {
  const { runtime } = await restart("poller");
  const { app, person, conversation } = await cluster.chat();
  await cluster.fault({ user_id: person.id, method: "getFile", mode: "fail", retry_after: 60 });
  await person.act({ photo: true });
  await eventually(cluster.faultsLeft).toBe(0);
  const open = vi.spyOn(runtime.vault, "open").mockImplementation(() => {
    throw new Error("Sealed with another key");
  });
  onTestFinished(() => open.mockRestore());
  await untilTried(conversation, "ownFaults", 2);
  open.mockRestore();
  expect(await contentsOnceDue(app, 1)).toMatchObject([{ type: "media" }]);
});

test("a photo outwaits a vendor that is away for ten minutes", async () => {
  const { app, person } = await cluster.chat();
  await cluster.fault({ user_id: person.id, method: "getFile", mode: "fail", status: 502, count: 11 });
  await person.act({ photo: true });
  expect(await contentsOnceDue(app, 1)).toMatchObject([{ type: "media" }]);
  expect(await cluster.faultsLeft()).toBe(0);
});

test("a send waits for a gate that has its file, and doctor says so from a machine that has it", async () => {
  const { app, person, conversation } = await cluster.chat();
  const file = await uploaded(app, png());
  await restart("gate", otherDisk());
  const { body: message } = await app.send(conversation, { type: "media", file_id: file.id });
  await eventually(() => cluster.sql`select from files where unread_at is not null`).toHaveLength(1);
  expect(await doctorOnFiles()).toContain("did not find in its store just now: 1");
  await restart("gate");
  cluster.clock.advance({ minutes: 1 });
  expect((await app.outcome(message.id)).status).toBe("sent");
  expect((await person.next()).file.size).toBe(file.size_bytes);
});

test.each([
  ["a marker", () => {}],
  ["none, as in 0.1.0", (id) => cluster.sql`update files set store_marker = null where id = ${id}`],
])("a file with %s is lost only if the right store lacks it", async (_, age) => {
  const { app, conversation } = await cluster.chat();
  await uploaded(app, png());
  const { id } = await uploaded(app, png());
  await age(id);
  const elsewhere = createFiles({
    ...cluster.runtime,
    config: { ...cluster.runtime.config, dataDir: otherDisk().DATA_DIR },
  });
  await expect(elsewhere.open(id).finally(elsewhere.close)).rejects.toMatchObject({ name: "OtherStoreError" });
  await rm(join(folder(), id.slice(-2), id));
  const { body: message } = await app.send(conversation, { type: "media", file_id: id });
  expect((await app.outcome(message.id)).error.type).toBe("not_found");
});

test("DOCUMENT_UPLOADS=unscanned lets live keys alone upload documents, and still no programs", async () => {
  const { live, test: sandbox } = await cluster.operatorApp();
  expect((await upload(live, pdf())).body.error.channel_code).toBe("scanner_not_configured");
  const api = await extraApi(cluster, { DOCUMENT_UPLOADS: "unscanned" });
  const { body: file } = await upload(api.client(live.key), pdf());
  expect((await download(live, { url: `${cluster.url}/v1/files/${file.id}` })).content).toEqual(pdf());
  expect(await cluster.sql`select uploaded from files where id = ${file.id}`).toEqual([{ uploaded: true }]);
  expect((await upload(api.client(sandbox.key), pdf())).body.error.channel_code).toBe("scanner_not_configured");
  expect((await upload(api.client(live.key), Buffer.from("<html>"))).body.error.channel_code).toBe("file_type_refused");
});

test("the sweep of a process with another disk leaves a file's removal to one that has it", async () => {
  const { id } = await uploaded((await cluster.operatorApp()).test, png());
  await cluster.stopRole();
  await cluster.start("gate", otherDisk());
  await cluster.sql`update files set remove_at = 'epoch' where id = ${id}`;
  await eventually(() => cluster.sql`select from files where id = ${id} and state = 'removing'`).toHaveLength(1);
  await restart("gate");
  expect(await readdir(join(folder(), id.slice(-2)))).toContain(id);
  cluster.clock.advance({ minutes: 6 });
  await eventually(async () => Object.values(await stored(cluster)).flat()).not.toContain(id);
});
