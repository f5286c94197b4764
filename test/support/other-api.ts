import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { extraApi } from "./spec.ts";

/** Another api instance, whose way to Postgres the test can cut and mend. */
export async function startApiBehindProxy(cluster) {
  const database = new URL(cluster.env.DATABASE_URL);
  const target = { host: database.hostname, port: Number(database.port || 5432) };
  const sockets = new Set<Socket>();
  let isCut = false;
  const proxy = createServer((near) => {
    if (isCut) return void near.resetAndDestroy();
    const far = connect(target);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => {}).on("close", () => to.destroy());
      from.pipe(to);
    }
  });
  function cut() {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  }
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    proxy.close();
    cut();
  });
  database.host = `127.0.0.1:${proxy.address().port}`;
  return {
    ...(await extraApi(cluster, { DATABASE_URL: database.href, LOG_LEVEL: "silent" })),
    cut,
    mend() {
      isCut = false;
    },
  };
}
