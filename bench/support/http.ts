import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** The least that can take JSON and answer with it, since the mocks share the machine with what is measured. */
export async function serveJson<Body>(
  handle: (path: string, body: Body, answer: (value: unknown, status?: number) => void) => void,
) {
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    let text = "";
    request.setEncoding("utf8").on("data", (chunk) => {
      text += chunk;
    });
    request.on("end", () =>
      handle(request.url ?? "", JSON.parse(text), (value, status = 200) => {
        response.statusCode = status;
        response.end(JSON.stringify(value));
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
