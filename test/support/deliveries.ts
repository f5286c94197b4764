import { onTestFinished, vi } from "vitest";
import { subscribe } from "./receiver.ts";

/** A `subscribe` whose endpoint is deleted after the test, so that no retry reaches whoever gets its port next. */
export async function subscribeForTest(client, answer = undefined, more = {}) {
  const hook = await subscribe(client, answer, more);
  const path = `/v1/webhook_endpoints/${hook.endpoint.id}`;
  onTestFinished(async () => void (await client.delete(path)));

  /** The endpoint's deliveries, oldest first. */
  const deliveries = async () =>
    (await client.get(`/v1/webhook_deliveries?webhook_endpoint=${hook.endpoint.id}&limit=100`)).body.data.reverse();
  /** Waits until the endpoint's delivery number `index` satisfies `holds`, and gives it. */
  const delivery = (index, holds) =>
    vi.waitUntil(
      async () => {
        const found = (await deliveries())[index];
        return found && holds(found) && found;
      },
      { timeout: 20_000, interval: 15 },
    );
  return {
    ...hook,
    path,
    deliveries,
    ended: (index = 0) => delivery(index, ({ status }) => status !== "pending"),
    attempted: (times, index = 0) => delivery(index, ({ attempts }) => attempts.length >= times),
    texts: () => hook.all.map(({ event }) => textOf(event)),
  };
}

export const textOf = (event) => event.data.message.content.text;

/** Has a person write, and waits until it is in the log. */
export async function hear(client, person, text) {
  await person.say(text);
  return client.nextEvent("message.received", (event) => textOf(event) === text);
}

/** The texts that the gate has accepted into a conversation, oldest first. */
export async function acceptedTexts(client, conversation) {
  const { body } = await client.get(`/v1/conversations/${conversation}/messages?limit=100`);
  return body.data
    .filter(({ direction }) => direction === "out")
    .map(({ content }) => content.text)
    .reverse();
}
