import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { projectPath } from "@switchboard/shared/util/project-path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { awkwardFolder, descendantsOf, freePorts, sharedServers, survivors } from "./cli/helpers.ts";
import { createPerson } from "./support/person.ts";
import { spawnNode, stopProcesses } from "./support/processes.ts";

const run = promisify(execFile);
let project = "";

// A user's project, outside the checkout, with nothing installed but the tarball.
beforeAll(async () => {
  project = await mkdtemp(join(tmpdir(), "switchboard user "));
  const packed = await run("npm", ["pack", "--ignore-scripts", "--pack-destination", project], { cwd: projectPath() });
  await writeFile(join(project, "package.json"), '{"type": "module"}');
  const tarball = packed.stdout.trim().split("\n").at(-1);
  await run("npm", ["install", "--offline", "--no-audit", "--prefix", project, `./${tarball}`], { cwd: project });
});
afterEach(stopProcesses);
afterAll(() => rm(project, { recursive: true, force: true }));

const command = () => join(project, "node_modules", ".bin", "switchboard");
const script = (source, env) => spawnNode(["--input-type=module", "-e", source], { cwd: project, env });

async function fetchText(url) {
  const response = await fetch(url);
  expect(response.status, `${url}`).toBe(200);
  return response.text();
}

test("the lockfile names no registry", async () => {
  expect(await readFile(projectPath("package-lock.json"), "utf8")).not.toMatch(/"resolved": "\w+:/);
});

test("--version is the package's", async () => {
  const { version } = JSON.parse(await readFile(projectPath("package.json"), "utf8"));
  expect((await run(command(), ["--version"], { cwd: project })).stdout).toBe(`${version}\n`);
});

test("the changelog that the README names is installed", async () => {
  expect(await readdir(join(project, "node_modules", "switchboard"))).toContain("CHANGELOG.md");
});

test("up serves its pages, and the example that it points to carries a round trip", async () => {
  const env = { ...(await freePorts()), ...(await sharedServers()) };
  const up = spawnNode([command(), "up"], { cwd: project, env });
  const [, base, example] = await up.waitFor(/SWITCHBOARD_URL=(\S+) node (\S+)\n/);
  const simulator = `http://127.0.0.1:${env.SIMULATOR_PORT}`;

  for (const page of [`${base}/admin`, `${base}/docs`, `${base}/docs/testing`, simulator]) {
    const assets = [...(await fetchText(page)).matchAll(/(?:src|href)="(\/[^"]+\.(?:js|css|svg|png))"/g)];
    expect(assets, page).not.toEqual([]);
    for (const [, path] of assets) await fetchText(new URL(path, page));
  }

  const agent = spawnNode([example], { cwd: project, env: { SWITCHBOARD_URL: base } });
  const [, link] = await agent.waitFor(/Open (\S+) and tap Start/);
  const person = createPerson(simulator);
  await person.say(`/start ${new URL(link).searchParams.get("start")}`);
  await person.next();
  await person.say("Hello 👋");
  expect((await person.next()).text).toBe("Hello 👋");
  await agent.stop();
  expect((await up.pressCtrlC()).code).toBe(0);
});

test("examples/testing passes in a user's project, whatever their settings, and leaves no file", async () => {
  await cp(join(project, "node_modules/switchboard/examples/testing"), join(project, "test"), { recursive: true });
  const TMPDIR = await awkwardFolder();
  const env = { TMPDIR, DATABASE_URL: "not a URL", TELEGRAM_SANDBOX_TOKEN: "not a token" };
  const args = ["--test", "--test-reporter=tap", "test/agent.test.mjs"];
  const { code, stdout } = await spawnNode(args, { cwd: project, env }).exited;
  expect(stdout).toContain("# pass 2");
  expect(code).toBe(0);
  expect(await readdir(TMPDIR)).toEqual([]);
});

test("a person's wait ends, and a killed test leaves no process or file", async () => {
  const TMPDIR = await awkwardFolder();
  const user = script(
    `import { startSwitchboard } from "switchboard/testing";
     const person = await (await startSwitchboard()).person({ name: "Ada" });
     console.log(await person.next({ timeoutMs: 50 }).catch((error) => error.message), await person.received());
     process.stdin.resume();`,
    { TMPDIR },
  );
  expect((await user.waitFor(/.*\n/))[0]).toBe("Ada was sent nothing within 50 ms. []\n");
  const started = descendantsOf(user.pid);
  expect(started).not.toEqual([]);
  await user.stop("SIGKILL");
  await expect.poll(() => survivors(started)).toEqual([]);
  expect(await readdir(TMPDIR)).toEqual([]);
});

test("a bad setting is refused by name", async () => {
  const TMPDIR = await awkwardFolder();
  const { stdout } = await script(
    `import { startSwitchboard } from "switchboard/testing";
     for (const settings of [{ PROT: 1 }, { DATA_DIR: "mine" }, { RETENTION_DAYS: "long" }])
       await startSwitchboard({ settings }).catch((error) => console.log(error.message));`,
    { TMPDIR },
  ).exited;
  expect(stdout).toMatch(/^PROT is not a setting.*\nDATA_DIR cannot be set.*\n.*RETENTION_DAYS is not valid/);
  expect(await readdir(TMPDIR)).toEqual([]);
});

test("switchboard/testing has types", async () => {
  const folder = join(project, "typed");
  await mkdir(folder);
  await writeFile(
    join(folder, "use.ts"),
    `import { startSwitchboard } from "switchboard/testing";
     const person = await (await startSwitchboard()).person();
     export const text: string | undefined = (await person.next()).text;
     // @ts-expect-error
     await person.say(1);`,
  );
  const options = ["--noEmit", "--strict", "--module", "nodenext", "use.ts"];
  await run(projectPath("node_modules", ".bin", "tsc"), options, { cwd: folder });
});
