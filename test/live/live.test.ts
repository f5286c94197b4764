import { execFile } from "node:child_process";
import { PassThrough } from "node:stream";
import { promisify } from "node:util";
import { startSimulator } from "@switchboard/simulator";
import { expect, inject, onTestFinished, test } from "vitest";
import { humanPhone } from "../channels/phones.ts";
import { simulatorCall } from "../support/person.ts";

test("the live run tries the channels whose credentials are set, and names what the others need", async () => {
  const simulator = await startSimulator({ port: 0, floodLimits: false });
  onTestFinished(simulator.stop);
  const make = (path) => simulatorCall(simulator.url, "POST", path, {});
  const [bot, number] = [await make("/bots"), await make("/numbers")];
  const [workspace, server] = await Promise.all(
    ["/workspaces", "/servers"].map((path) => simulatorCall(simulator.url, "POST", path, {})),
  );
  const env = {
    PATH: process.env.PATH,
    NO_COLOR: "1",
    DATABASE_URL: inject("databaseUrl"),
    REDIS_URL: inject("redisUrl"),
    LIVE_SIMULATOR_URL: simulator.url,
    LIVE_TELEGRAM_TOKEN: bot.token,
    LIVE_SLACK_BOT_TOKEN: workspace.bot_token,
    LIVE_SLACK_APP_TOKEN: workspace.app_token,
    LIVE_DISCORD_TOKEN: server.bot_token,
    LIVE_WHATSAPP_PHONE_NUMBER_ID: number.phone_number_id,
    LIVE_WHATSAPP_BUSINESS_ACCOUNT_ID: number.business_account_id,
    LIVE_WHATSAPP_ACCESS_TOKEN: number.access_token,
    LIVE_WHATSAPP_APP_SECRET: number.app_secret,
  };
  const { stdout } = await promisify(execFile)("npx", ["vitest", "run", "--mode", "live"], { env });
  expect(stdout).toMatch(/✓ .*contract of telegram > text goes unchanged/);
  expect(stdout).toMatch(/✓ .*contract of whatsapp > what the person unsends is gone/);
  for (const name of ["slack", "discord"])
    expect(stdout).toMatch(new RegExp(`✓ .*contract of ${name} > text goes unchanged`));
  expect(stdout).toContain("not tried: set LIVE_IMESSAGE_URL, LIVE_IMESSAGE_PASSWORD");
  expect(stdout).not.toContain(number.access_token);
});

test("a person at the terminal passes a check, fails it or skips it", async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const answers = ["", "what?", "Yes", "n", "s"];
  output.on("data", () => setImmediate(() => input.write(`${answers.shift()}\n`)));
  const phone = humanPhone({ input, output }, () => {
    throw new Error("skipped");
  });
  await phone.do("Send: hello");
  await phone.sees("Is it there?");
  await expect(phone.sees("Is it bold?")).rejects.toThrow("Answered no: Is it bold?");
  await expect(phone.do("Send a photo")).rejects.toThrow("skipped");
  expect(answers).toEqual([]);
});
