import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { bodyOf } from "../support/body.ts";

let calls = 0;

/** A model behind OpenAI's API. `think` is given the request's messages and the means to answer. */
export async function startModel(think) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { messages } = JSON.parse(await bodyOf(request));
    requests.push(messages);
    response.writeHead(200, { "content-type": "text/event-stream" });
    const emit = (data) => new Promise((resolve) => response.write(`data: ${JSON.stringify(data)}\n\n`, resolve));
    const write = (content) => emit({ choices: [{ delta: { content } }] });
    const finish = (finish_reason) =>
      emit({ choices: [{ delta: {}, finish_reason }] }).then(() => response.end("data: [DONE]\n\n"));
    async function call(name, input = {}) {
      const tool = { index: 0, id: `call_${++calls}`, function: { name, arguments: JSON.stringify(input) } };
      await emit({ choices: [{ delta: { tool_calls: [tool] } }] });
      await finish("tool_calls");
    }
    const say = (text) => write(text).then(() => finish("stop"));
    await think({ messages, last: messages.at(-1), say, call, write, emit, finish, response });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return { url, requests, env: { OPENAI_BASE_URL: url, OPENAI_MODEL: "mock" } };
}
