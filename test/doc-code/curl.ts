import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs, promisify } from "node:util";
import { expect } from "vitest";
import { operations } from "../support/contract.ts";
import { turnsOf } from "../support/turns.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
const [text, texts, flag] = [{ type: "string" }, { type: "string", multiple: true }, { type: "boolean" }];
const OPTIONS = {
  request: { ...text, short: "X" },
  header: { ...texts, short: "H" },
  data: { ...text, short: "d" },
  form: { ...texts, short: "F" },
  output: { ...text, short: "o" },
  location: { ...flag, short: "L" },
  silent: { ...flag, short: "s" },
};

/** Makes on a cluster what the manual's placeholders stand for. Gives a function that runs a curl command there. */
export async function prepareCurl(cluster, folder) {
  await Promise.all(["photo.png", "cat.jpg"].map((name) => writeFile(join(folder, name), PNG)));
  const owner = await cluster.operatorApp();
  const { person, conversation } = await cluster.join(owner.test);
  const last = await owner.test.lastEventId();
  await person.say("Hello");
  const form = new FormData();
  form.set("file", new Blob([PNG]), "photo.png");
  const claimToken = async () => (await cluster.sandboxApp()).created.claim_token;
  const device = await cluster.client().post("/v1/device/authorizations", { claim_token: await claimToken() });
  const number = await cluster.simulate("POST", "/numbers", {});
  const [workspace, server] = [
    await cluster.simulate("POST", "/workspaces", {}),
    await cluster.simulate("POST", "/servers", {}),
  ];
  const variables = {
    WORKSPACE: workspace.id,
    URL: cluster.url,
    KEY: owner.test.key,
    SWITCHBOARD_KEY: owner.test.key,
    LIVE_KEY: owner.live.key,
    CONVERSATION: conversation,
    LAST: last,
    EVENT_ID: (await owner.test.nextEvent("message.received")).id,
    FILE_ID: (await owner.test.post("/v1/files", form)).body.id,
    LINE: (await cluster.simulate("POST", "/lines", {})).id,
  };
  const samples = {
    "conv_…": conversation,
    "fk_test_…": owner.test.key,
    "fct_…": await claimToken(),
    "xoxb-…": workspace.bot_token,
    "xapp-…": workspace.app_token,
    "MTA….….…": server.bot_token,
    "fdc_…": device.body.device_code,
    "123456:ABC-DEF": (await cluster.newBot()).token,
    // The cluster must not look up or call a host outside the test.
    "https://agent.example.com": cluster.simulator.url,
  };
  const fill = (word, own) =>
    Object.entries({ ...own, ...samples })
      .reduce((filled, [sample, real]) => filled.replaceAll(sample, real), word)
      .replace(/\$([A-Z_]+)/g, (_, name) => variables[name] ?? expect.fail(`Nothing fills in $${name}.`))
      .replace(/"(\w+)": "…"/g, (_, field) => `"${field}": "${number[field]}"`)
      .replace(/^(http:\/\/)?(localhost|127\.0\.0\.1):(808[01])/, (...match) =>
        match[3] === "8080" ? cluster.url : cluster.simulator.url,
      );
  const isOurs = (url) => [cluster.url, cluster.simulator.url].includes(new URL(url).origin);

  /** A turn is taken once, so each command about one gets a new person who has written. */
  async function prepareTurn(command) {
    const namesTurn = /turn_…|\$TURN/.test(command);
    if (!namesTurn && !command.includes("/v1/turns/claim")) return {};
    await (await cluster.join(owner.test)).person.say("Hello");
    if (!namesTurn) return {};
    const { id, conversation } = await turnsOf(owner.test).next();
    return { "turn_…": id, $TURN: id, $CONVERSATION: conversation.id };
  }

  return async (written) => {
    const own = await prepareTurn(written.join(" "));
    const args = written.map((word) => fill(word, own));
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const named = [...positionals, ...(values.data?.match(/https?:\/\/[^"\s]+/g) ?? [])];
    for (const url of named) expect(isOurs(url), `${url} is neither the service nor the simulator`).toBe(true);
    checkQuery(values.request ?? (values.data || values.form ? "POST" : "GET"), new URL(positionals[0]));

    const quietly = ["-q", "-sS", "--noproxy", "*", "-w", "\n%{http_code}"];
    const { stdout } = await promisify(execFile)("curl", [...quietly, ...args], { cwd: folder });
    // Nobody approves the device here, and that is the answer for which the manual says to poll.
    if (stdout.includes("authorization_pending")) return;
    expect(stdout).toMatch(/\n2\d\d$/);
    if (positionals[0].endsWith("/v1/turns/claim")) expect(stdout).toContain('"id":"turn_');
    expect(stdout, "MCP refuses with a 200").not.toContain('"error":{');
  };
}

/** The service ignores a parameter that it does not know, so running the command would not show one. */
function checkQuery(method, { pathname, searchParams }) {
  if (!pathname.startsWith("/v1/")) return;
  const operation = operations.find((it) => it.method === method && it.pattern.test(pathname));
  expect(operation, `There is no route ${method} ${pathname}`).toBeDefined();
  for (const name of searchParams.keys()) expect(operation.parameters.map((it) => it.name)).toContain(name);
}
