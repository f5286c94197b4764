import { startProxy } from "./proxy.ts";
import { extraApi } from "./spec.ts";

/** Another api instance, whose way to Postgres the test can cut and mend. */
export async function startApiBehindProxy(cluster) {
  const { url, cut, mend } = await startProxy(cluster.env.DATABASE_URL);
  return { ...(await extraApi(cluster, { DATABASE_URL: url, LOG_LEVEL: "silent" })), cut, mend };
}
