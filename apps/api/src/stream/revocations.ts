import type { Id } from "@switchboard/shared/contract/ids";
import type { Role } from "@switchboard/shared/runtime/runtime";
import { repeat } from "@switchboard/shared/util/async";
import type { Services } from "../services.ts";
import type { StreamSession } from "./session.ts";

/**
 * Closes the streams of a key that was revoked, or whose app was suspended or deleted. It asks Postgres, once for all
 * streams, so it does not matter which process or command made the change, and there is no announcement to lose.
 */
export function watchRevocations({ runtime, keys }: Services, sessions: ReadonlySet<StreamSession>): Role {
  async function closeEnded() {
    if (sessions.size === 0) return;
    const held = [...new Set([...sessions].map(({ key }) => key.id))];
    const ended = await runtime.sql<{ id: Id<"key">; app_id: Id<"app"> }[]>`
      select id, app_id from api_keys k where id = any(${held}::text[])
        and (revoked_at is not null or (select status from apps where id = k.app_id) <> 'active')`;
    for (const app of new Set(ended.map(({ app_id }) => app_id))) keys.forget(app);
    const ids = new Set(ended.map(({ id }) => id));
    for (const session of sessions) if (ids.has(session.key.id)) session.checkKey();
  }
  // An outage is no reason to close.
  return repeat(runtime.tempo.sweepMs, closeEnded, () => {});
}
