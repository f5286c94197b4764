import { createChannels } from "@switchboard/channels/channels";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import { readNamespace } from "@switchboard/shared/runtime/namespace";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { cursorCopy } from "@switchboard/shared/store/senders";

/**
 * A vendor that keeps history would give again all that came since the backup. Redis may still know how far reading had
 * come. If it does not, all that was written until now is passed over. Gives the number of senders for which that is so.
 */
export async function advanceCursors({ sql, redis, config, clock }: Runtime): Promise<number> {
  const { atHome } = await readNamespace(sql, config.redisPrefix);
  const channels = createChannels(config);
  const feeds = await sql<{ sender_id: Id<"snd">; channel: ChannelName; cursor: string }[]>`
    select sender_id, channel, cursor from feeds where cursor is not null and channel = any(${channels.names}::text[])`;
  let skipping = 0;
  for (const { sender_id, channel, cursor } of feeds) {
    const { skipUntil } = channels.get(channel);
    if (!skipUntil) continue;
    const copy = await redis.get(`${atHome}:${cursorCopy(sender_id)}`);
    if (!copy) skipping++;
    await sql`update feeds set cursor = ${copy ?? skipUntil(cursor, clock.now())} where sender_id = ${sender_id}`;
  }
  await channels.close();
  return skipping;
}
