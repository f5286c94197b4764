/** The parts of Node's request and response that are used, so that the types need no `@types/node`. */
interface NodeRequest extends AsyncIterable<Uint8Array> {
  headers: Record<string, string | string[] | undefined>;
}

interface NodeResponse {
  writeHead(status: number, headers?: Record<string, string>): { end(body?: string): unknown };
}

/** The body is read before its signature can be checked. */
const MAX_BYTES = 8 * 1024 * 1024;

async function answerOf(webhook: (request: Request) => Promise<Response>, request: NodeRequest): Promise<Response> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BYTES) chunks.push(new Uint8Array(chunk));
  }
  if (size > MAX_BYTES) return new Response("The body is too large for an event.", { status: 413 });
  const headers = Object.entries(request.headers)
    .filter(([name]) => name.startsWith("service-"))
    .map(([name, value]): [string, string] => [name, String(value)]);
  return webhook(new Request("http://localhost/", { method: "POST", headers, body: new Blob(chunks) }));
}

/** A webhook as a listener for `http.createServer` or Express. Mount it before anything that parses bodies. */
export function nodeListener(webhook: (request: Request) => Promise<Response>) {
  return async (request: NodeRequest, response: NodeResponse): Promise<void> => {
    // A request that breaks off must not end the process.
    const answer = await answerOf(webhook, request).catch(() => new Response(null, { status: 500 }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  };
}
