import { NEIGHBOUR, withStreet } from "./neighbours/setup.ts";
import { seedLongHistory } from "./support/long-history.ts";
import { peakMbSince, residentMb } from "./support/memory.ts";
import { scaled } from "./support/runs.ts";

/** What exporting a person with 200,000 messages adds to the api's memory. */
export function exportMemory(): Promise<void> {
  return withStreet(async (street) => {
    const { service, sql } = street;
    street.write(NEIGHBOUR, "quiet");
    await street.allStored();
    const [chat] = await sql`select id, contact_id from conversations`;
    await seedLongHistory(sql, chat?.id, scaled(200_000));
    const [before, peak, started] = [residentMb(service.pids.api), peakMbSince(service.pids.api), performance.now()];
    const { messages } = (await service.call(`/v1/contacts/${chat?.contact_id}/export`)) as { messages: unknown[] };
    const seconds = (performance.now() - started) / 1000;
    console.log(
      `  ${messages.length} messages in ${seconds.toFixed(1)} s added ${Math.round(peak() - before)} MB; target: under 50`,
    );
  });
}
