import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, type Dispatcher } from "undici";
import { CONTENDERS, SWITCHBOARD } from "./baselines/contenders.ts";
import { printFigure, printOrderAndCosts } from "./baselines/report.ts";
import { CONNECTIONS, startTrial } from "./baselines/trial.ts";
import { interleave, scaled } from "./support/runs.ts";

const TRIES = 5;

/** 10,000 sends with idempotency keys to 2,000 people, over 100 connections, until Telegram has them all. */
export async function sendRate(): Promise<void> {
  const messages = scaled(10_000);
  const results = await interleave(CONTENDERS, async (contender) => {
    const trial = await startTrial(contender, "sends");
    const { url, key, senders } = trial.running;
    const clients = Array.from({ length: CONNECTIONS }, () => new Client(url));

    let retries = 0;

    /** Like any client, it repeats under the same key a send that the server could not take. */
    async function send(client: Client, request: Dispatcher.RequestOptions, tries = TRIES): Promise<void> {
      const { statusCode, body } = await client.request(request);
      if (statusCode < 300) return body.dump();
      const answer = await body.text();
      if (statusCode < 500 || tries === 1) throw new Error(`${contender.name} refused a send: ${answer}`);
      retries++;
      await sleep(1000);
      return send(client, request, tries - 1);
    }

    /** A person's messages all take one connection, one after another, which gives them an order to keep. */
    async function sendShare(client: Client, first: number) {
      for (let number = first; number < messages; number += CONNECTIONS) {
        const { bot, person, text } = trial.begin(number);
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

    try {
      // The baselines know no conversations.
      if (contender === SWITCHBOARD) await trial.openConversations();
      return await trial.measure(messages, async () => void (await Promise.all(clients.map(sendShare))));
    } finally {
      if (retries > 0) console.log(`  ${contender.name} answered 5xx to ${retries} sends, which were repeated`);
      await Promise.all(clients.map((client) => client.destroy()));
      await trial.stop();
    }
  });
  printFigure("sends a second", results, (run) => run.rate);
  printOrderAndCosts("send", results);
}
