import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A way to a server on which each round trip takes `roundTripMs` longer. */
export async function atDistance(serverUrl: string, roundTripMs: number) {
  const url = new URL(serverUrl);
  const target = { host: url.hostname, port: Number(url.port), noDelay: true };
  const carry = (from: Socket, to: Socket) =>
    from
      .on("data", (data) => setTimeout(() => to.write(data), roundTripMs / 2))
      .on("error", () => {})
      .on("close", () => setTimeout(() => to.destroy(), roundTripMs / 2));
  const proxy = createServer({ noDelay: true }, (near) => {
    const far = connect(target);
    carry(near, far);
    carry(far, near);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  url.host = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  return { url: url.href, close: () => proxy.close() };
}
