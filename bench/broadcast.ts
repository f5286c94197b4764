import { setTimeout as sleep } from "node:timers/promises";
import { NEIGHBOUR, withStreet } from "./neighbours/setup.ts";
import { scaled } from "./support/runs.ts";

/** A broadcast to 10,000 people on a bot at its default rate, while others write to that bot and are answered. */
export function broadcast(): Promise<void> {
  return withStreet(async (street) => {
    const { service } = street;
    const people = Array.from({ length: scaled(10_000) }, (_, index) => NEIGHBOUR + index);
    for (const person of people) street.write(person, "quiet");
    await street.allStored();
    console.log(`  replies beside nothing: ${await street.timeAnswers(sleep(scaled(10_000)))}`);

    const {
      data: [sender],
    } = (await service.call("/v1/senders")) as { data: { id: string }[] };
    const started = performance.now();
    const { id } = (await service.call("/v1/broadcasts", {
      sender: sender?.id,
      content: "News",
      to: people.map((it) => ({ address: `${it}` })),
    })) as { id: string };
    const acceptedMs = performance.now() - started;
    async function untilCompleted() {
      while (((await service.call(`/v1/broadcasts/${id}`)) as { status: string }).status === "running")
        await sleep(1000);
    }
    const replies = await street.timeAnswers(untilCompleted());
    if (street.sentToNeighbours() !== people.length)
      throw new Error(`${street.sentToNeighbours()} were sent, of ${people.length}`);
    const rate = (1000 * people.length) / (performance.now() - started);
    console.log(
      `  accepted in ${Math.round(acceptedMs)} ms, and sent at ${rate.toFixed(1)} a second beside 5 replies a second; the bot may make 28.6`,
    );
    console.log(`  replies beside it: ${replies}; target: a p95 under 600 ms`);
  });
}
