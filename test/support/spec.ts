import { randomInt } from "node:crypto";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { createClient } from "./client.ts";
import { freePort } from "./processes.ts";

/** For `toMatchObject`: an error answer. */
export const refusal = (status, type, more = {}) => ({ status, body: { error: { type, ...more } } });
export const invalid = (param) => refusal(400, "invalid_request", { param });
export const forbidden = (channel_code, more = {}) => refusal(403, "permission", { channel_code, ...more });
export const NOT_FOUND = refusal(404, "not_found");

export const anId = (prefix) => expect.stringMatching(new RegExp(`^${prefix}_[0-9A-HJKMNP-TV-Z]{26}$`));
export const aTime = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/);
/** Well formed, and nobody's. */
export const unusedId = (prefix) => `${prefix}_${"0".repeat(26)}`;

export const idsOf = (items) => items.map(({ id }) => id);
export const textsOf = (messages) => messages.map((message) => message.content?.text ?? message.text);
export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** How many answers had each status, like `{202: 50, 403: 10}`. */
export function tally(answers) {
  const counts = {};
  for (const { status } of answers) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

/** `expect.poll` with the patience that a loaded machine needs. */
export const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 25 });

/** For the rest of the test, the cluster's time moves only by `clock.advance`. */
export function freezeClock({ clock }) {
  const { now, advance } = clock;
  let frozenAt = now();
  clock.now = () => frozenAt;
  clock.advance = (span) => {
    advance(span);
    const { seconds = 0, minutes = 0, hours = 0, days = 0 } = span;
    frozenAt += (seconds + 60 * (minutes + 60 * (hours + 24 * days))) * 1000;
  };
  onTestFinished(() => void Object.assign(clock, { now, advance }));
}

/** Waits until a conversation's sends rest: no gate holds their lane, and it is not due. */
export const untilResting = ({ sql, clock }, conversation) =>
  eventually(
    () => sql`select from lanes where name = ${conversation} and owner is null and due_at > ${new Date(clock.now())}`,
  ).toHaveLength(1);

/** One more instance of a role, for the rest of the test. */
export async function extraRole(cluster, role, env = {}, timing = {}) {
  const instance = await cluster.start(role, env, timing);
  onTestFinished(() => instance.stop());
  return instance;
}

/** One more api, on a port of its own, for the rest of the test. */
export async function extraApi(cluster, env = {}, timing = {}) {
  const { runtime, stop } = await extraRole(cluster, "api", { PORT: String(await freePort()), ...env }, timing);
  return { runtime, stop, client: (key = undefined) => createClient(runtime.config.baseUrl, key) };
}

/** Stops a role until the returned function is called or the test ends. */
export async function pauseRole(cluster, role) {
  await cluster.stopRole(role);
  let started: Promise<unknown> | undefined;
  const resume = async () => {
    started ??= cluster.start(role);
    await started;
  };
  onTestFinished(resume);
  return resume;
}

/** Starts a conversation from a `liveApp`'s bot: by default with a new person, and a text that nobody else gets. */
export function start({ app, sender }, address = randomInt(1e6, 2 ** 47), content = `Hi, ${address}`, headers = {}) {
  return app.post("/v1/messages", { sender: sender.id, to: { address: String(address) }, content }, headers);
}

/** A request with exactly these header lines, for what `fetch` would refuse or tidy. */
export async function rawRequest(url, requestLine, headerLines = [], body = "") {
  const { hostname, port, host } = new URL(url);
  const socket = connect(Number(port), hostname);
  const length = body ? [`Content-Length: ${Buffer.byteLength(body)}`] : [];
  socket.write(
    [`${requestLine} HTTP/1.1`, `Host: ${host}`, ...headerLines, ...length, "Connection: close", "", body].join("\r\n"),
  );
  const [head, content] = (await text(socket)).split("\r\n\r\n");
  const [statusLine, ...lines] = head.split("\r\n");
  const headers = Object.fromEntries(
    lines.map((line) => line.split(": ")).map(([name, value]) => [name.toLowerCase(), value]),
  );
  return { status: Number(statusLine.split(" ")[1]), headers, body: JSON.parse(content) };
}

/** The tables and Redis keys that hold any of these strings. */
export async function placesHolding({ sql, runtime: { redis }, env }, needles) {
  const places = [];
  const look = (place, content) =>
    needles.some((needle) => JSON.stringify(content).includes(needle)) && places.push(place);
  for (const { tablename } of await sql`select tablename from pg_tables where schemaname = current_schema()`) {
    look(tablename, await sql`select t::text from ${sql(tablename)} t`);
  }
  const readers = {
    none: () => null,
    string: (key) => redis.get(key),
    hash: (key) => redis.hgetall(key),
    list: (key) => redis.lrange(key, 0, -1),
    set: (key) => redis.smembers(key),
    zset: (key) => redis.zrange(key, 0, -1),
    stream: (key) => redis.xrange(key, "-", "+"),
  };
  for (const key of await redis.keys(`${env.REDIS_PREFIX}:*`)) {
    look(key.replace(env.REDIS_PREFIX, "redis"), [key, await readers[await redis.type(key)](key)]);
  }
  return places;
}
