import { setTimeout as sleep } from "node:timers/promises";
import { startService } from "./support/service.ts";
import { startTelegram } from "./support/telegram.ts";
import { WORST_MARKDOWN } from "./support/worst-markdown.ts";

/** While the gate takes each worst-case text, short sends to another person follow one another. The slowest counts. */
export async function markdownStall(): Promise<void> {
  const telegram = await startTelegram(() => {});
  const service = await startService({ TELEGRAM_API_ROOT: telegram.url });
  try {
    const { id: sender } = (await service.call("/v1/senders", { channel: "telegram", bot_token: "1:bench" })) as {
      id: string;
    };
    const send = (address: string, content: unknown) =>
      service.call("/v1/messages", { sender, to: { address }, content, fallback: "auto" });
    async function timeShortSend() {
      const started = performance.now();
      await send("1", "Hello");
      return performance.now() - started;
    }

    const usual: number[] = [];
    for (let count = 0; count < 300; count++) usual.push(await timeShortSend());
    const stalls: [string, number][] = [];
    for (const [name, text] of Object.entries(WORST_MARKDOWN)) {
      let accepted = false;
      const heavy = send("2", { type: "text", text, format: "markdown" }).finally(() => {
        accepted = true;
      });
      let slowest = 0;
      while (!accepted) slowest = Math.max(slowest, await timeShortSend());
      const { id } = (await heavy) as { id: string };
      // Its parts are sent next, which is work of the gate's too.
      while (((await service.call(`/v1/messages/${id}`)) as { status: string }).status === "queued") {
        slowest = Math.max(slowest, await timeShortSend());
      }
      stalls.push([name, slowest]);
      await sleep(50);
    }

    stalls.sort((a, b) => b[1] - a[1]);
    const median = usual.sort((a, b) => a - b)[usual.length / 2] ?? 0;
    const worst = stalls.slice(0, 3).map(([name, ms]) => `${Math.round(ms)} ms (${name})`);
    console.log(`  a short send usually takes ${median.toFixed(1)} ms`);
    console.log(`  its slowest beside ${stalls.length} texts of 100,000 characters: ${worst.join(", ")}`);
  } finally {
    await service.stop();
    telegram.close();
  }
}
