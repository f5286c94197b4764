import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { awkwardFolder, freePorts, sharedServers } from "../cli/helpers.ts";
import { createClient } from "../support/client.ts";
import { createPerson, simulatorCall } from "../support/person.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { eventually } from "../support/spec.ts";

afterEach(stopProcesses);

const dataUrl = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

test("the built service loads a vendor's library only once it has a sender there", async () => {
  const cwd = await awkwardFolder();
  const record = join(cwd, "loaded");
  writeFileSync(record, "");
  const hook = `import { appendFileSync } from "node:fs";
    export const load = (url, context, next) => (appendFileSync(${JSON.stringify(record)}, url + "\\n"), next(url, context));`;
  const NODE_OPTIONS = `--import=${dataUrl(`import { register } from "node:module"; register(${JSON.stringify(dataUrl(hook))});`)}`;
  const env = { ...(await freePorts()), ...(await sharedServers()) };
  await spawnSwitchboard(["up"], { cwd, env: { ...env, NODE_OPTIONS } }).waitFor(/Switchboard is up/);
  const { stdout } = await spawnSwitchboard(["apps", "create", "--name", "Both", "--json"], { cwd, env }).exited;
  const app = createClient(`http://127.0.0.1:${env.PORT}`, JSON.parse(stdout).live_key);
  const simulator = `http://127.0.0.1:${env.SIMULATOR_PORT}`;
  const hasLoaded = (library) =>
    (readFileSync(record, "utf8").match(/^file:.*/gm) ?? []).some((url) =>
      readFileSync(new URL(url), "utf8").includes(`node_modules/${library}/`),
    );

  for (const [channel, library, noun, id] of [
    ["slack", "@slack", "/workspaces", "U100"],
    ["discord", "@discordjs", "/servers", "100"],
  ]) {
    expect(hasLoaded(library)).toBe(false);
    const { bot_token, app_token, ...team } = await simulatorCall(simulator, "POST", noun, {});
    await app.post("/v1/senders", { channel, bot_token, app_token });
    await eventually(async () => (await simulatorCall(simulator, "GET", `${noun}/${team.id}`)).sockets).toBe(1);
    const person = createPerson(`${simulator}${noun}/${team.id}`, undefined, id);
    await person.say("Hello");
    const { conversation } = await app.nextEvent("message.received", (event) => event.conversation.channel === channel);
    await app.send(conversation.id, "Hi");
    expect((await person.next()).text).toBe("Hi");
    expect(hasLoaded(library)).toBe(true);
  }
});
