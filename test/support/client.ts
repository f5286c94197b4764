import { checkAnswer } from "./contract.ts";
import { openStream } from "./stream.ts";

/** An agent's view of the API. Every call gives `{status, headers, body}` and throws only if that breaks the contract. */
export function createClient(url, key) {
  async function request(method, path, body, headers = {}) {
    const isForm = body instanceof FormData;
    const raw = isForm || typeof body === "string" || body instanceof Uint8Array;
    const response = await fetch(url + path, {
      method,
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(!isForm && { "content-type": path.includes("/messages/stream") ? "text/plain" : "application/json" }),
        ...headers,
      },
      redirect: "manual",
      body: raw || body === undefined ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const answer = { status: response.status, headers: Object.fromEntries(response.headers), text };
    answer.body = text && answer.headers["content-type"]?.includes("json") ? JSON.parse(text) : text;
    checkAnswer(method, path, answer);
    return answer;
  }

  const client = {
    key,
    request,
    get: (path, headers) => request("GET", path, undefined, headers),
    post: (path, body, headers) => request("POST", path, body, headers),
    patch: (path, body) => request("PATCH", path, body),
    delete: (path) => request("DELETE", path),
    send: (conversation, content, more = {}, headers = {}) =>
      request("POST", `/v1/conversations/${conversation}/messages`, { content, ...more }, headers),
    stream: (query = "", options = {}) => openStream(url, query, { key, ...options }),

    /** The whole log, or the part that `query` picks. */
    async events(query = "") {
      const events = [];
      for (let more = true; more; ) {
        const { body } = await client.get(`/v1/events?limit=100&after=${events.at(-1)?.id ?? ""}&${query}`);
        events.push(...body.data);
        more = body.has_more;
      }
      return events;
    },
    lastEventId: async () => (await client.events()).at(-1)?.id ?? "",

    /** Waits for the first event of a type, after `after`, that `matches`. */
    async nextEvent(type, matches = () => true, after = "") {
      for (let cursor = after; ; ) {
        const { body } = await client.get(`/v1/events?type=${type}&after=${cursor}&wait=20&limit=100`);
        if (!body.data) throw new Error(JSON.stringify(body));
        const found = body.data.find(matches);
        if (found) return found;
        cursor = body.data.at(-1)?.id ?? cursor;
      }
    },

    /** Waits until a message is sent or has failed, and gives it as its event shows it. */
    async outcome(id) {
      const event = await client.nextEvent("message.sent&type=message.failed", ({ data }) => data.message.id === id);
      return event.data.message;
    },
  };
  return client;
}
