import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** A way to Postgres or Redis that a test can break, for the rest of the test. */
export async function startProxy(serverUrl) {
  const url = new URL(serverUrl);
  const target = { host: url.hostname, port: Number(url.port || (url.protocol.startsWith("redis") ? 6379 : 5432)) };
  const sockets = new Set<Socket>();
  let state = "open";
  const proxy = createServer({ noDelay: true }, (near) => {
    if (state === "cut") return void near.resetAndDestroy();
    const far = connect({ ...target, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => {}).on("close", () => to.destroy());
      from.on("data", (data) => state === "open" && to.write(data));
    }
  });
  function become(next) {
    // Bytes that were swallowed leave a connection beyond repair.
    if (next === "cut" || state === "silent") for (const socket of sockets) socket.destroy();
    state = next;
  }
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    proxy.close();
    become("cut");
  });
  url.host = `127.0.0.1:${proxy.address().port}`;
  return {
    url: url.href,
    /** As when the server dies. */
    cut: () => become("cut"),
    /** As when the network swallows everything. */
    silence: () => become("silent"),
    mend: () => become("open"),
  };
}
