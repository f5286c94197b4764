import { afterEach, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { createPerson } from "../support/person.ts";
import { freePort, spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { refusal } from "./helpers.ts";

const cluster = useCluster();
afterEach(stopProcesses);

const PASSWORD = "hunter2 &?#é";
const newLine = () => cluster.simulate("POST", "/lines", { password: PASSWORD });

async function lines(args, input = undefined) {
  const command = spawnSwitchboard(["lines", ...args], { env: cluster.env, input });
  const { code, stdout, stderr } = await command.exited;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(stdout).not.toContain("hunter2");
  return args.includes("--json") ? JSON.parse(stdout) : stdout;
}

test("a line is connected, listed, disconnected and restored", async () => {
  const [{ id, live }, line] = [await cluster.operatorApp(), await newLine()];
  const connect = ["connect", "--app", id, "--url", `${line.url}/`, "--json"];
  const sender = await lines([...connect, "--password", PASSWORD]);
  expect(sender).toMatchObject({ channel: "imessage", kind: "dedicated", status: "active", can_start: false });
  await createPerson(`${cluster.simulator.url}/lines/${line.id}`, undefined, "+15555550100").say("Hello");
  expect((await live.nextEvent("message.received")).conversation.sender).toBe(sender.id);
  expect(await lines(["list"])).toMatch(new RegExp(`${sender.id} .*${id} +active +replies only`));

  await lines(["disconnect", sender.id]);
  expect((await live.get(`/v1/senders/${sender.id}`)).body.status).toBe("banned");
  const restored = await lines([...connect, "--can-start", "--password", "-"], `${PASSWORD}\n`);
  expect(restored).toMatchObject({ id: sender.id, status: "active", can_start: true });
  expect(await lines([...connect, "--password", PASSWORD])).toMatchObject({ id: sender.id, can_start: true });
  expect(await lines([...connect, "--password", PASSWORD, "--no-can-start"])).toMatchObject({ can_start: false });
});

test("a shared line is offered to test keys", async () => {
  const { id } = await lines(["connect", "--shared", "--url", (await newLine()).url, "--password", PASSWORD, "--json"]);
  const { body } = await (await cluster.operatorApp()).test.get("/v1/senders");
  expect(body.data).toContainEqual(expect.objectContaining({ id, kind: "shared" }));
});

test("each mistake is named, and no password is repeated", async () => {
  const { url } = await newLine();
  const connect = (address, ...more) => ["connect", "--url", address, "--password", "hunter2", ...more];
  const mistakes = [
    [connect(url, "--shared"), /--password was refused/],
    [connect("mac:1234", "--shared"), /--url must be/],
    [connect(`http://127.0.0.1:${await freePort()}`, "--shared"), /--url does not answer/],
    [connect(url), /either --app/],
    [connect(url, "--shared", "--can-start"), /leave out --can-start/],
    [["disconnect", "snd_nothing"], /no line with that id/],
  ];
  for (const [args, complaint] of mistakes) {
    const said = await refusal(["lines", ...args], { env: cluster.env });
    expect(said).toMatch(complaint);
    expect(said).not.toContain("hunter2");
  }
});
