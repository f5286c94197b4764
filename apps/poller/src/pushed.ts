import type { Id } from "@switchboard/shared/contract/ids";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import type { Queryable } from "@switchboard/shared/store/database";
import { pushedTopic } from "@switchboard/shared/store/pushed";
import { repeat } from "@switchboard/shared/util/async";
import type { Bell } from "./bell.ts";

export const PUSHED_PAGE = 100;

export interface PushedRow {
  position: string;
  payload: string;
  before_restore: boolean;
}

export function readPushed(sql: Queryable, sender: Id<"snd">): Promise<PushedRow[]> {
  return sql<PushedRow[]>`
    select position, payload, before_restore from pushed_updates
    where sender_id = ${sender} order by position limit ${PUSHED_PAGE}`;
}

/** Rings the bell of each sender for which an api has stored something. */
export function listenForPushed(runtime: Runtime, bells: Map<string, Bell>): Role {
  const subscriber = runtime.newRedis({ autoResubscribe: false });
  subscriber.on("message", (_, sender) => bells.get(sender)?.ring());
  subscriber.on("ready", () => subscriber.subscribe(pushedTopic(runtime)).catch(() => subscriber.disconnect(true)));

  async function sweep() {
    if (bells.size === 0) return;
    // A subscriber never writes, so it would not notice a connection that died in silence.
    subscriber.ping().catch(() => {});
    const waiting = await runtime.sql<{ id: string }[]>`
      select id from unnest(${[...bells.keys()]}::text[]) id
      where (select true from pushed_updates where sender_id = id limit 1)`;
    for (const { id } of waiting) bells.get(id)?.ring();
  }
  const sweeps = repeat(runtime.tempo.sweepMs, sweep, warnSparingly(runtime.log, "Stored webhooks cannot be read"));

  return {
    async stop() {
      await sweeps.stop();
      subscriber.disconnect();
    },
  };
}
