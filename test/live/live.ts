// `npm run test:live`: the contract suite against the real vendors whose credentials are set. See docs/channels.md.
import { openSync } from "node:fs";
import { ReadStream, WriteStream } from "node:tty";
import { afterAll, describe, test } from "vitest";
import { describeContract } from "../channels/contract-suite.ts";
import { humanPhone, simulatedPhone } from "../channels/phones.ts";
import { useCluster } from "../support/cluster.ts";
import { createPerson, simulatorCall } from "../support/person.ts";
import { eventually } from "../support/spec.ts";

const { env } = process;
/** The run's own proof: a simulator stands in for the vendors and for the person. */
const simulator = env.LIVE_SIMULATOR_URL;

const CHANNELS = {
  telegram: {
    needs: ["LIVE_TELEGRAM_TOKEN"],
    connect: ({ live }) => connectOwn(live, { channel: "telegram", bot_token: env.LIVE_TELEGRAM_TOKEN }),
    simulated: ({ address }) => createPerson(simulator, address.username),
  },
  imessage: {
    needs: ["LIVE_IMESSAGE_URL", "LIVE_IMESSAGE_PASSWORD"],
    connect: (app) =>
      cluster.connectLine({ url: env.LIVE_IMESSAGE_URL, password: env.LIVE_IMESSAGE_PASSWORD }, { app }),
    simulated: () => createPerson(env.LIVE_IMESSAGE_URL.replace("/relay/", "/lines/"), undefined, "+15555550100"),
  },
  whatsapp: {
    needs: ["PHONE_NUMBER_ID", "BUSINESS_ACCOUNT_ID", "ACCESS_TOKEN", "APP_SECRET"].map((it) => `LIVE_WHATSAPP_${it}`),
    async connect({ live }, phone) {
      const fields = this.needs.map((name) => [name.replace("LIVE_WHATSAPP_", "").toLowerCase(), env[name]]);
      const sender = await connectOwn(live, { channel: "whatsapp", ...Object.fromEntries(fields) });
      const { url, verify_token } = sender.webhook;
      if (simulator) await simulatorCall(numberUrl(), "POST", "/webhook", sender.webhook);
      else await phone.do(`In Meta's console, set the callback to ${url} with the verify token ${verify_token}.`);
      return sender;
    },
    simulated: () => createPerson(numberUrl(), undefined, "+15555550100"),
  },
  slack: {
    needs: ["LIVE_SLACK_BOT_TOKEN", "LIVE_SLACK_APP_TOKEN"],
    connect: ({ live }) =>
      connectOwn(live, { channel: "slack", bot_token: env.LIVE_SLACK_BOT_TOKEN, app_token: env.LIVE_SLACK_APP_TOKEN }),
    simulated: () => memberOf("workspaces", env.LIVE_SLACK_BOT_TOKEN, "U1001"),
  },
  discord: {
    needs: ["LIVE_DISCORD_TOKEN"],
    connect: ({ live }) => connectOwn(live, { channel: "discord", bot_token: env.LIVE_DISCORD_TOKEN }),
    simulated: () => memberOf("servers", env.LIVE_DISCORD_TOKEN, "1001"),
  },
};

const numberUrl = () => `${simulator}/numbers/${env.LIVE_WHATSAPP_PHONE_NUMBER_ID}`;

async function memberOf(teams, token, id) {
  const team = (await simulatorCall(simulator, "GET", `/${teams}`)).data.find(({ bot_token }) => bot_token === token);
  const root = `/${teams}/${team.id}`;
  await eventually(async () => (await simulatorCall(simulator, "GET", root)).sockets).toBe(1);
  return createPerson(simulator + root, undefined, id);
}

async function connectOwn(app, body) {
  const answer = await app.post("/v1/senders", body);
  if (answer.body.error) throw new Error(`${answer.body.error.message} ${answer.body.error.hint}`);
  return answer.body;
}

const cluster = useCluster({
  realRates: !simulator,
  env: {
    TELEGRAM_SANDBOX_TOKEN: "",
    TELEGRAM_API_ROOT: simulator ?? "https://api.telegram.org",
    TELEGRAM_LINK_ROOT: simulator ?? "https://t.me",
    WHATSAPP_API_ROOT: `${simulator ? `${simulator}/graph` : "https://graph.facebook.com"}/v25.0`,
    WHATSAPP_ENABLED: "true",
    SLACK_API_ROOT: simulator ? `${simulator}/slack/api` : "https://slack.com/api",
    DISCORD_API_ROOT: simulator ? `${simulator}/discord/api` : "https://discord.com/api",
    ...(env.LIVE_BASE_URL && { BASE_URL: env.LIVE_BASE_URL, PORT: env.LIVE_PORT ?? "8080" }),
  },
});

// A test's own standard input leads nowhere.
let terminal: { input: ReadStream; output: WriteStream } | undefined;
afterAll(() => void terminal?.input.destroy());

function human(skip) {
  terminal ??= { input: new ReadStream(openSync("/dev/tty", "r")), output: new WriteStream(openSync("/dev/tty", "w")) };
  return humanPhone(terminal, skip);
}

async function openChat(channel, skip) {
  const owner = await cluster.operatorApp();
  const sender = await channel.connect(owner, !simulator && human(skip));
  const person = simulator && (await channel.simulated(sender));
  if (person) await person.say("hello");
  else await human(skip).do(`Open ${sender.address.link} on your phone, and send: hello`);
  // A bot in use may hear from others, and they must not be written to.
  const isHello = ({ data }) => data.message.content.text?.trim().toLowerCase() === "hello";
  const { conversation } = await owner.live.nextEvent("message.received", isHello);
  return { app: owner.live, person, conversation: conversation.id, contact: conversation.contact };
}

for (const [name, channel] of Object.entries(CHANNELS)) {
  const needs = name === "whatsapp" && !simulator ? [...channel.needs, "LIVE_BASE_URL"] : channel.needs;
  const missing = needs.filter((variable) => !env[variable]);
  if (missing.length > 0) {
    describe(name, () => test.skip(`not tried: set ${missing.join(", ")}`));
    continue;
  }
  let opened: ReturnType<typeof openChat> | undefined;
  describeContract(name, async ({ skip }) => {
    opened ??= openChat(channel, skip);
    const chat = await opened;
    return { ...chat, phone: chat.person ? await simulatedPhone(chat.person) : human(skip) };
  });
}
