import type { Runtime } from "./runtime.ts";

/** Listens to a pub/sub topic through any outage. What is published during one is lost, so `onReady` is the time to look for it. */
export function subscribe(runtime: Runtime, topic: string, onMessage: (text: string) => void, onReady = () => {}) {
  const redis = runtime.newRedis({ autoResubscribe: false });
  redis.on("message", (_, text) => onMessage(text));
  redis.on("ready", () => redis.subscribe(topic).then(onReady, () => redis.disconnect(true)));
  // A subscriber never writes, so it would not notice a connection that died in silence.
  const pings = setInterval(() => redis.ping().catch(() => {}), 2000);
  function close() {
    clearInterval(pings);
    redis.disconnect();
  }
  return { redis, close };
}
