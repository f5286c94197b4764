import { setTimeout as sleep } from "node:timers/promises";
import type { BroadcastHistory } from "../history.ts";
import { type Access, call } from "./api.ts";

const SIZE = 60;
const GAP_MS = 3000;
/** Above the number of anyone who writes. */
const FIRST_PERSON = 100_000;

/** Begins one broadcast after another, so that most faults find one under way. Half of each list are new contacts. */
export async function broadcast(
  { listed }: BroadcastHistory,
  app: Access,
  sender: string,
  durationMs: number,
): Promise<void> {
  for (let round = 0, end = Date.now() + durationMs; Date.now() < end; round++, await sleep(GAP_MS)) {
    const list = Array.from({ length: SIZE }, (_, index) => ({
      person: FIRST_PERSON + (round * SIZE) / 2 + index,
      text: `News ${round}/${index}`,
    }));
    listed.push(...list);
    const body = JSON.stringify({
      sender,
      to: list.map(({ person, text }) => ({ address: `${person}`, content: text })),
    });
    const headers = { authorization: `Bearer ${app.key}`, "idempotency-key": `round ${round}` };
    for (let turn = round; ; turn++, await sleep(500)) {
      const request = { method: "POST", headers, body, signal: AbortSignal.timeout(8000) };
      const status = await fetch(`${app.apis[turn % app.apis.length]}/v1/broadcasts`, request).then(
        (it) => it.status,
        () => 503,
      );
      if (status === 202) break;
      if (![409, 429, 503].includes(status)) throw new Error(`A broadcast was answered with ${status}`);
    }
  }
}

export async function readCounts(app: Access): Promise<BroadcastHistory["counts"]> {
  const sums = { waiting: 0, sent: 0, failed: 0, skipped: 0 };
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: { data: { id: string; counts: typeof sums }[]; has_more: boolean } = await call(
      app,
      `/v1/broadcasts?limit=100&after=${after}`,
    );
    for (const { counts } of page.data)
      for (const name of ["waiting", "sent", "failed", "skipped"] as const) sums[name] += counts[name];
    after = page.has_more ? page.data.at(-1)?.id : undefined;
  }
  return sums;
}
