import { checkCallback } from "@switchboard/channels/whatsapp/settings";
import { afterEach, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";

const cluster = useCluster({ roles: ["api"], env: { WHATSAPP_ENABLED: "true", TELEGRAM_SANDBOX_TOKEN: "" } });
afterEach(stopProcesses);

async function doctor(settings = {}) {
  const { stdout } = await spawnSwitchboard(["doctor", "--json"], { env: { ...cluster.env, ...settings } }).exited;
  expect(stdout).not.toContain("hunter2");
  const findings = JSON.parse(stdout).findings.filter(({ check }) => check === "bots");
  return (words) =>
    findings
      .flatMap(({ status, message, fix }) => (message.includes(words) ? `${status}: ${message} ${fix}` : []))
      .join();
}

test("each line and number gets its own advice", async () => {
  const line = (options) => cluster.lineApp({ password: "hunter2", ...options });
  const [shared, down, locked, plain] = await Promise.all(
    [{ shared: true }, {}, { canStart: true }, { private_api: false }].map(line),
  );
  const number = await cluster.numberApp();
  await cluster.simulate("PATCH", `/lines/${down.line.id}`, { down: true });
  await cluster.simulate("PATCH", `/lines/${locked.line.id}`, { password: "another" });

  const [about, whileOff] = await Promise.all([doctor(), doctor({ WHATSAPP_ENABLED: "false" })]);
  expect(about(shared.sender.id)).toMatch(/^ok/);
  expect(about(down.sender.id)).toMatch(/^failure: .*cannot be reached.*BlueBubbles/);
  expect(about(locked.sender.id)).toMatch(/^failure: .*a password.*lines connect --app app_\w+ --can-start/);
  expect(about(plain.sender.id)).toMatch(/^warning: .*Private API off/);
  expect(about(number.sender.id)).toMatch(/^ok/);
  expect(about("sandbox bot")).toMatch(/^warning: .*nobody on Telegram/);
  expect(whileOff(number.sender.id)).toMatch(/^failure: .*WHATSAPP_ENABLED/);
  expect(whileOff(shared.sender.id)).toMatch(/^ok/);
});

test.each([
  ["https://chat.example.com", 0],
  ["https://10.example.com", 0],
  ["http://chat.example.com", 1],
  ["https://localhost:8080", 1],
  ["https://192.168.1.20", 1],
  ["https://mac.local", 1],
])("for Meta, a BASE_URL of %s has %i faults", (baseUrl, faults) => {
  expect(checkCallback(baseUrl, "https://graph.facebook.com/v25.0")).toHaveLength(faults);
});
