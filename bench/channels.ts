import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { startSimulator } from "@switchboard/simulator";
import { serveJson } from "./support/http.ts";
import { median, scaled } from "./support/runs.ts";
import { startService } from "./support/service.ts";

const CROWD = scaled(200);
const UNLIMITED = "1000000";

type Service = Awaited<ReturnType<typeof startService>>;
/** Calls the simulator: a POST, or without a body a GET. */
type Simulate = <Answer = Record<string, string>>(path: string, body?: object) => Promise<Answer>;

interface Posted {
  type: string;
  data: { message: { content: { text: string } }; burst?: unknown[]; turn?: string };
}

/** A connected sender. */
interface Chats {
  /** The simulator's path to a person's messages. */
  pathOf(phone: string): string;
  write(phone: string, text: string): Promise<unknown>;
}

const PHONES = Array.from({ length: CROWD }, (_, nth) => `+${15551000000 + nth}`);

/** The simulator posts one webhook at a time, where Meta posts many at once. So this posts them itself, and no receipts come. */
async function onWhatsApp(service: Service, simulate: Simulate): Promise<Chats> {
  const made = await simulate("/numbers", { rate_limits: false });
  const { id, phone_number_id, business_account_id, access_token, app_secret = "" } = made;
  const connection = { channel: "whatsapp", phone_number_id, business_account_id, access_token, app_secret };
  const sender = (await service.call("/v1/senders", connection)) as { id: string };
  const pathOf = (phone: string) => `/numbers/${id}/people/${phone}/messages`;
  for (const phone of PHONES) await simulate(pathOf(phone), { text: "This opens the window for answers" });

  function write(phone: string, text: string) {
    const [from, timestamp] = [phone.slice(1), String(Math.floor(Date.now() / 1000))];
    const value = {
      metadata: { phone_number_id },
      contacts: [{ wa_id: from, profile: { name: "Someone" } }],
      messages: [{ from, id: `wamid.${btoa(text)}`, timestamp, type: "text", text: { body: text } }],
    };
    const entry = [{ id: business_account_id, changes: [{ field: "messages", value }] }];
    const body = { object: "whatsapp_business_account", entry };
    const signature = createHmac("sha256", app_secret).update(JSON.stringify(body)).digest("hex");
    return service.call(`/hooks/whatsapp/${sender.id}`, body, "", { "x-hub-signature-256": `sha256=${signature}` });
  }
  return { pathOf, write };
}

async function onIMessage(service: Service, simulate: Simulate): Promise<Chats> {
  const { id, url = "", password = "" } = await simulate("/lines", {});
  const { app } = (await service.call("/v1/app")) as { app: { id: string } };
  await service.run("lines", "connect", "--app", app.id, "--url", url, "--password", password);
  const pathOf = (phone: string) => `/lines/${id}/people/${phone}/messages`;
  return { pathOf, write: (phone, text) => simulate(pathOf(phone), { text }) };
}

const CASES = [
  { name: "WhatsApp", connect: onWhatsApp },
  { name: "WhatsApp through held turns", connect: onWhatsApp, endpoint: { ack_timeout_seconds: 30 } },
  {
    name: "WhatsApp through held and merged turns",
    connect: onWhatsApp,
    endpoint: { ack_timeout_seconds: 30, merge_window_ms: 100 },
  },
  { name: "iMessage", connect: onIMessage },
];

/** Echoes on the channels that push webhooks, with Postgres 10 ms away, so that round trips decide. */
export async function distantChannels(): Promise<void> {
  for (const { name, connect, endpoint } of CASES.filter((it) => it.name.includes(process.env.BENCH_ONLY ?? ""))) {
    const simulator = await startSimulator({ port: 0, floodLimits: false });
    const simulate: Simulate = async (path, body) => {
      const response = await fetch(simulator.url + path, { method: body ? "POST" : "GET", body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.json() as never;
    };
    const agent = await serveJson<Posted>(async (_, { type, data }, answer) => {
      if (type !== "message.received") return answer({});
      const reply = { reply: data.message.content.text };
      if (!data.burst) return answer(reply);
      // These are the steps of the SDK's `turnWebhook`.
      await service.call(`/v1/turns/${data.turn}`);
      answer({}, 202);
      await service.call(`/v1/turns/${data.turn}/answer`, reply);
    });
    const settings = {
      WHATSAPP_ENABLED: "true",
      WHATSAPP_API_ROOT: `${simulator.url}/graph/v25.0`,
      WHATSAPP_SENDS_PER_SECOND: UNLIMITED,
      IMESSAGE_SENDS_PER_SECOND: UNLIMITED,
    };
    const service = await startService(settings, { postgresRoundTripMs: 10 });
    try {
      await service.call("/v1/webhook_endpoints", { url: agent.url, ...endpoint });
      await timeEchoes(name, simulate, await connect(service, simulate));
    } finally {
      await service.stop();
      await simulator.stop();
      agent.close();
    }
  }
}

async function timeEchoes(name: string, simulate: Simulate, { pathOf, write }: Chats) {
  const lastSeen = new Map<string, number>();
  let written = 0;

  async function echo(phone: string): Promise<void> {
    const text = `Hello ${++written}`;
    const path = `${pathOf(phone)}?wait=30&after=${lastSeen.get(phone) ?? 0}`;
    const reading = simulate<{ data: { id: number; text: string }[] }>(path);
    await write(phone, text);
    const [answer, ...more] = (await reading).data;
    if (answer?.text !== text || more.length > 0) throw new Error(`"${text}" was not echoed once`);
    lastSeen.set(phone, answer.id);
  }

  async function time(people: string[], restMs: number): Promise<number> {
    // The last echoes' receipts are still on their way.
    await sleep(restMs);
    const started = performance.now();
    await Promise.all(people.map(echo));
    return performance.now() - started;
  }

  const [crowds, lone]: [number[], number[]] = [[], []];
  for (let round = 0; round < 4; round++) crowds.push(await time(PHONES, 3000));
  await sleep(3000);
  for (const phone of PHONES.slice(0, 30)) lone.push(await time([phone], 500));
  // The first round makes the contacts.
  const crowd = median(crowds.slice(1)).toFixed(0);
  console.log(`  ${name}, median ms: a lone echo ${median(lone).toFixed(0)}; ${CROWD} people at once ${crowd}`);
}
