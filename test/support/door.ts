import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { afterAll } from "vitest";
import { freePort } from "./processes.ts";

/** A way to a local server that, while it is shut, refuses connections outright. It lasts for the file. */
export async function useDoor(targetUrl) {
  const port = await freePort();
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port: Number(new URL(targetUrl()).port), noDelay: true });
    sockets.add(near.on("close", () => sockets.delete(near)));
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.resetAndDestroy()).pipe(near);
    near.on("close", () => far.destroy());
  });
  const door = {
    url: `http://127.0.0.1:${port}`,
    open: async () => void (server.listening || (await once(server.listen(port, "127.0.0.1"), "listening"))),
    async shut() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
  await door.open();
  afterAll(door.shut);
  return door;
}
