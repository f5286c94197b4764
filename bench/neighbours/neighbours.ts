import { once } from "node:events";
import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { timePart } from "@switchboard/shared/contract/ids";
import { WebSocket } from "ws";
import { seedLongHistory } from "../support/long-history.ts";
import { scaled } from "../support/runs.ts";
import { NEIGHBOUR, type Street, withStreet } from "./setup.ts";

const SPAN_MS = () => scaled(25_000);

/** Each sets its scene, and gives the trouble itself, which ends when there is no more to measure. */
const TROUBLES: Record<string, (street: Street) => Promise<() => Promise<unknown>>> = {
  nothing: async () => () => sleep(SPAN_MS() / 2),

  "a 25-part answer": async (street) => () => {
    street.write(NEIGHBOUR, "long");
    return sleep(SPAN_MS());
  },

  "a chat that is answered 50 times a second": async (street) => async () => {
    for (const end = performance.now() + SPAN_MS(); performance.now() < end; await sleep(20))
      street.write(NEIGHBOUR, "More");
  },

  async "20,000 due messages"(street) {
    for (let person = 0; person < scaled(2000); person++) street.write(NEIGHBOUR + person, "quiet");
    await street.allStored();
    // The API would take eleven minutes to accept them, at the bot's rate.
    await street.sql`
      insert into messages (id, app_id, livemode, conversation_id, direction, status, content, scheduled, send_at, created_at, updated_at)
      select ${`msg_${timePart(Date.now())}`} || upper(lpad(to_hex(row_number() over (order by n, c.id)), 16, '0')), app_id, livemode,
        c.id, 'out', 'queued', '{"type": "text", "text": "A reminder"}', true, now() + interval '3 s', now(), now()
      from conversations c, generate_series(1, 10) n where recipient::bigint >= ${NEIGHBOUR}`;
    await sleep(2500);
    return () => sleep(SPAN_MS());
  },

  async "a flood of invalid frames"({ service }) {
    const { key } = (await service.call("/v1/sandbox/keys", {})) as { key: string };
    return () => {
      const end = performance.now() + SPAN_MS();
      return Promise.all(Array.from({ length: 20 }, () => flood(service.url, key, end)));
    };
  },

  async "the erasure of 50,000 messages"(street) {
    const { service, sql } = street;
    street.write(NEIGHBOUR, "quiet");
    await street.allStored();
    const [chat] = await sql`select id, contact_id from conversations where recipient = ${String(NEIGHBOUR)}`;
    await seedLongHistory(sql, chat?.id, scaled(50_000));
    return async () => {
      const started = performance.now();
      const writing = setInterval(() => street.write(NEIGHBOUR, "quiet"), 100);
      const headers = { authorization: `Bearer ${service.key}` };
      const { status } = await fetch(`${service.url}/v1/contacts/${chat?.contact_id}`, { method: "DELETE", headers });
      const answeredMs = performance.now() - started;
      while ((await sql`select from erasures`).count > 0) await sleep(100);
      clearInterval(writing);
      if (status !== 200) throw new Error(`The erasure was answered with ${status}`);
      console.log(
        `  the erasure answered in ${Math.round(answeredMs)} ms, and ended after ${Math.round(performance.now() - started)} ms`,
      );
    };
  },
};

/** Sends invalid frames as fast as they are taken, and connects again whenever the stream is closed. */
async function flood(url: string, key: string, end: number): Promise<void> {
  while (performance.now() < end) {
    const socket = new WebSocket(`${url.replace("http", "ws")}/v1/stream`, {
      headers: { authorization: `Bearer ${key}` },
    });
    socket.on("error", () => {});
    await once(socket, "open").catch(() => {});
    while (socket.readyState === WebSocket.OPEN && performance.now() < end) {
      for (let count = 0; count < 20; count++) socket.send('{"type": "nonsense"}');
      await (socket.bufferedAmount > 0 ? sleep(5) : nextTick());
    }
    socket.terminate();
  }
}

/** How long other people wait for an echo beside each kind of trouble, each on a new service. */
export async function neighbours(): Promise<void> {
  console.log("  target: a p95 under 600 ms");
  for (const [name, prepare] of Object.entries(TROUBLES)) {
    if (process.env.BENCH_ONLY && !name.includes(process.env.BENCH_ONLY)) continue;
    await withStreet(async (street) => {
      await street.timeAnswers(sleep(SPAN_MS() / 8));
      const trouble = await prepare(street);
      console.log(`  beside ${name}: ${await street.timeAnswers(trouble())}`);
    });
  }
}
