import { join } from "node:path";
import { signEveryoneOut } from "@switchboard/core/access/sessions";
import { advanceCursors, endOldWork } from "@switchboard/core/lifecycle/restore";
import { deleteUnopenedInvites } from "@switchboard/core/people/invites";
import type { Settings } from "@switchboard/shared/config/config";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { findConnected } from "@switchboard/shared/postgres/inspect";
import { migrate } from "@switchboard/shared/postgres/migrate";
import { becomeNewCluster, isRestored, markAsHome, readNamespace } from "@switchboard/shared/runtime/installation";
import { PULSE } from "@switchboard/shared/runtime/pulse";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import { ROLES } from "../running/roles.ts";
import { obtainServers } from "../servers/servers.ts";
import { claimDataDir, forgetServers, recordServers } from "../settings/data-dir.ts";
import { readSettings } from "../settings/read-settings.ts";
import { readIfPresent } from "../system/files.ts";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

interface Options extends OutputOptions {
  moved?: boolean;
  copy?: boolean;
}

/** Makes a restored database safe to start on. */
export async function restored(options: Options): Promise<void> {
  await withServers(await readSettings(), async (runtime) => {
    await refuseRunningRoles(runtime);
    if (options.moved) {
      await markAsHome(runtime.sql);
      return print(options, { moved: true }, ["Waiting work is kept. The roles may start."]);
    }
    if (!options.copy && !(await isRestored(runtime.sql))) {
      throw new SetupError(
        "This database does not look restored, and its waiting work would be lost: if it is a physical copy, add --copy.",
      );
    }
    const skipping = await advanceCursors(runtime);
    const redisKeys = await clearRedis(runtime);
    const ended = await transact(runtime, async (tx) => {
      await becomeNewCluster(tx.sql);
      // The backup may hold sessions that were ended since, and links that were used.
      await signEveryoneOut(tx.sql);
      await deleteUnopenedInvites(tx.sql);
      return endOldWork(tx);
    });
    print(options, { ...ended, lines_skipping: skipping, redis_keys: redisKeys }, [
      `Queued messages failed as delivery_unknown: ${ended.messages}`,
      `Pending webhook deliveries failed: ${ended.deliveries}`,
      `Conversations that no longer wait for a turn: ${ended.turns}`,
      `Waiting inbound items dropped: ${ended.inbound}`,
      `Waiting edits, unsends and sandbox notices dropped: ${ended.other_sends}`,
      `iMessage lines that skip what was written until now: ${skipping}`,
      `Redis keys cleared: ${redisKeys}`,
      "Everyone is signed out of the dashboard.",
      "Unopened invites no longer work.",
      "The roles may start.",
    ]);
  });
}

/** `up` must not be running, so a restored data folder's private servers are started here. */
async function withServers(settings: Settings, work: (runtime: Runtime) => Promise<void>): Promise<void> {
  const { dataDir, databaseUrl, redisUrl } = settings;
  const needsPrivate = databaseUrl ? !redisUrl : await readIfPresent(join(dataDir, "postgres-password"));
  if (!needsPrivate) return withRuntime(work);
  await claimDataDir(dataDir);
  const servers = await obtainServers({ dataDir, databaseUrl, redisUrl, report: console.error });
  try {
    await migrate(servers.databaseUrl);
    await recordServers(dataDir, {
      databaseUrl: databaseUrl ? undefined : servers.databaseUrl,
      redisUrl: redisUrl ? undefined : servers.redisUrl,
    });
    await withRuntime(work);
  } finally {
    await forgetServers(dataDir);
    await servers.stop();
  }
}

async function refuseRunningRoles({ sql }: Runtime): Promise<void> {
  const names = [...Object.keys(ROLES), "up"].map((name) => `switchboard ${name}`);
  const running = await findConnected(sql, names);
  if (running) throw new SetupError(`\`${running}\` is using this database: stop every role, then try again.`);
}

/** Clears what the backup's cluster left in Redis, unless that cluster still runs: this database may be its copy. */
async function clearRedis({ sql, redis, config }: Runtime): Promise<number> {
  const { atHome } = await readNamespace(sql, config.redisPrefix);
  if (await redis.exists(`${atHome}:${PULSE}`)) return 0;
  let cleared = 0;
  for await (const keys of redis.scanStream({ match: `${atHome}:*`, count: 1000 })) {
    if (keys.length > 0) cleared += await redis.unlink(keys);
  }
  return cleared;
}
