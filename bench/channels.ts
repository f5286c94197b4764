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

/** For each channel: connects a sender, and gives the simulator's path to the messages of its nth person. */
const CHANNELS: Record<string, (service: Service, simulate: Simulate) => Promise<(nth: number) => string>> = {
  async WhatsApp(service, simulate) {
    const made = await simulate("/numbers", { rate_limits: false });
    const { id, phone_number_id, business_account_id, access_token, app_secret } = made;
    const connection = { channel: "whatsapp", phone_number_id, business_account_id, access_token, app_secret };
    const { webhook } = (await service.call("/v1/senders", connection)) as { webhook: object };
    await simulate(`/numbers/${id}/webhook`, webhook);
    return (nth) => `/numbers/${id}/people/+${15551000000 + nth}/messages`;
  },
  async iMessage(service, simulate) {
    const { id, url = "", password = "" } = await simulate("/lines", {});
    const { app } = (await service.call("/v1/app")) as { app: { id: string } };
    await service.run("lines", "connect", "--app", app.id, "--url", url, "--password", password);
    return (nth) => `/lines/${id}/people/+${15551000000 + nth}/messages`;
  },
};

/** Echoes on the channels that push webhooks and give receipts, with Postgres 10 ms away, so that round trips decide. */
export async function distantChannels(): Promise<void> {
  for (const [name, connect] of Object.entries(CHANNELS)) {
    const simulator = await startSimulator({ port: 0, floodLimits: false });
    const simulate: Simulate = async (path, body) => {
      const response = await fetch(simulator.url + path, { method: body ? "POST" : "GET", body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.json() as never;
    };
    const agent = await serveJson<{ type: string; data: { message: { content: { text: string } } } }>(
      (_, { type, data }, answer) => answer(type === "message.received" ? { reply: data.message.content.text } : {}),
    );
    const settings = {
      WHATSAPP_ENABLED: "true",
      WHATSAPP_API_ROOT: `${simulator.url}/graph/v25.0`,
      WHATSAPP_SENDS_PER_SECOND: UNLIMITED,
      IMESSAGE_SENDS_PER_SECOND: UNLIMITED,
    };
    const service = await startService(settings, { postgresRoundTripMs: 10 });
    try {
      await service.call("/v1/webhook_endpoints", { url: agent.url });
      await timeEchoes(name, simulate, await connect(service, simulate));
    } finally {
      await service.stop();
      await simulator.stop();
      agent.close();
    }
  }
}

async function timeEchoes(name: string, simulate: Simulate, pathOf: (nth: number) => string) {
  const lastSeen = new Map<number, number>();
  let written = 0;

  async function echo(nth: number): Promise<void> {
    const text = `Hello ${++written}`;
    const path = `${pathOf(nth)}?wait=30&after=${lastSeen.get(nth) ?? 0}`;
    const reading = simulate<{ data: { id: number; text: string }[] }>(path);
    await simulate(pathOf(nth), { text });
    const [answer, ...more] = (await reading).data;
    if (answer?.text !== text || more.length > 0) throw new Error(`"${text}" was not echoed once`);
    lastSeen.set(nth, answer.id);
  }

  async function time(people: number[], restMs: number): Promise<number> {
    // The last echoes' receipts are still on their way.
    await sleep(restMs);
    const started = performance.now();
    await Promise.all(people.map(echo));
    return performance.now() - started;
  }

  const everyone = Array.from({ length: CROWD }, (_, nth) => nth);
  const [crowds, lone]: [number[], number[]] = [[], []];
  for (let round = 0; round < 4; round++) crowds.push(await time(everyone, 3000));
  await sleep(3000);
  for (const nth of everyone.slice(0, 30)) lone.push(await time([nth], 500));
  // The first round makes the contacts.
  const crowd = median(crowds.slice(1)).toFixed(0);
  console.log(`  ${name}, median ms: a lone echo ${median(lone).toFixed(0)}; ${CROWD} people at once ${crowd}`);
}
