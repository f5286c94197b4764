import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, type Dispatcher } from "undici";
import { CONTENDERS, SWITCHBOARD } from "./baselines/contenders.ts";
import { printFigure, printOrderAndCosts } from "./baselines/report.ts";
import { CONNECTIONS, withTrial } from "./baselines/trial.ts";
import { interleave, scaled } from "./support/runs.ts";

const TRIES = 5;

/** Like any client, it repeats under the same key a send that the server could not take. */
async function send(client: Client, request: Dispatcher.RequestOptions, tries = TRIES): Promise<void> {
  const { statusCode, body } = await client.request(request);
  if (statusCode < 300) return body.dump();
  const answer = await body.text();
  if (statusCode < 500 || tries === 1) throw new Error(`A send was refused: ${answer}`);
  console.log(`  Repeating a send after a ${statusCode}`);
  await sleep(1000);
  return send(client, request, tries - 1);
}

/** Twice 20,000 sends with idempotency keys to 2,000 people, over 100 connections, until Telegram has them all. */
export async function sendRate(): Promise<void> {
  const messages = scaled(20_000, CONNECTIONS);
  const results = await interleave(CONTENDERS, (contender) =>
    withTrial(contender, "sends", async (trial) => {
      const { url, key, senders } = trial.running;
      const clients = Array.from({ length: CONNECTIONS }, () => new Client(url));

      /** A person's messages all take one connection, one after another, which gives them an order to keep. */
      async function sendShare(client: Client, first: number) {
        for (let count = 0; count < messages; count += CONNECTIONS) {
          const { bot, person, text } = trial.begin(first + count);
          await send(client, {
            method: "POST",
            path: "/v1/messages",
            headers: {
              authorization: `Bearer ${key}`,
              "content-type": "application/json",
              "idempotency-key": randomUUID(),
            },
            body: JSON.stringify({ sender: senders[bot], to: { address: String(person) }, content: text }),
          });
        }
      }
      const round = (first: number) =>
        trial.measure(messages, async () => {
          await Promise.all(clients.map((client, place) => sendShare(client, first + place)));
        });

      try {
        // The baselines know no conversations.
        if (contender === SWITCHBOARD) await trial.openConversations();
        const cold = await round(0);
        return { ...(await round(messages)), coldRate: cold.rate };
      } finally {
        await Promise.all(clients.map((client) => client.destroy()));
      }
    }),
  );
  printFigure("sends a second, just after the start", results, (run) => run.coldRate);
  printFigure("sends a second, the second time", results, (run) => run.rate);
  printOrderAndCosts("send", results);
}
