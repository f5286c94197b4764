import { randomUUID } from "node:crypto";
import { Client } from "undici";
import { CONTENDERS } from "./baselines/contenders.ts";
import { printFigure, printOrderAndCosts } from "./baselines/report.ts";
import { CONNECTIONS, startTrial } from "./baselines/trial.ts";
import { interleave, scaled } from "./support/runs.ts";

/** 10,000 sends with idempotency keys to 2,000 people, over 100 connections, until Telegram has them all. */
export async function sendRate(): Promise<void> {
  const messages = scaled(10_000);
  const results = await interleave(CONTENDERS, async (contender) => {
    const trial = await startTrial(contender, "sends");
    const { url, key, senders } = trial.running;
    const clients = Array.from({ length: CONNECTIONS }, () => new Client(url));

    /** A person's messages all take one connection, one after another, which gives them an order to keep. */
    async function sendShare(client: Client, first: number) {
      for (let number = first; number < messages; number += CONNECTIONS) {
        const { bot, person, text } = trial.begin(number);
        const { statusCode, body } = await client.request({
          method: "POST",
          path: "/v1/messages",
          headers: {
            authorization: `Bearer ${key}`,
            "content-type": "application/json",
            "idempotency-key": randomUUID(),
          },
          body: JSON.stringify({ sender: senders[bot], to: { address: String(person) }, content: text }),
        });
        if (statusCode >= 300) throw new Error(`${contender.name} refused a send: ${await body.text()}`);
        await body.dump();
      }
    }

    try {
      return await trial.measure(messages, async () => void (await Promise.all(clients.map(sendShare))));
    } finally {
      await Promise.all(clients.map((client) => client.destroy()));
      await trial.stop();
    }
  });
  printFigure("sends a second", results, (run) => run.rate);
  printOrderAndCosts("send", results);
}
