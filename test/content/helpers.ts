import { expect } from "vitest";
import { simulatorCall } from "../support/person.ts";

export const markdown = (text) => ({ type: "text", text, format: "markdown" });
export const AUTO = { fallback: "auto" };

/** Sends, and gives the message once it is sent or has failed. */
export async function deliver({ app, conversation }, content, more = {}) {
  const answer = await app.send(conversation, content, more);
  expect(answer.status, answer.text).toBe(202);
  return app.outcome(answer.body.id);
}

/** The first `count` messages that an app has received, once there are that many. */
export async function received(app, count) {
  let seen = 0;
  await app.nextEvent("message.received", () => ++seen === count);
  return (await app.events("type=message.received")).map(({ data }) => data.message);
}

/** What a person's phone shows of the chat with the sandbox bot, after the answer to their join. */
export const shown = async (person) => (await person.received()).slice(1);

export const chatOf = (cluster, person) => simulatorCall(cluster.simulator.url, "GET", `/people/${person.id}/chat`);

/** Has Telegram ask for a ten-minute wait on the person's next message, and gives a way to see that it was heard. */
export async function stall(cluster, { person, conversation }, more = {}) {
  await cluster.fault({ user_id: person.id, method: "sendMessage", mode: "fail", retry_after: 600, ...more });
  const resting = () => cluster.sql`
    select from lanes where name = ${conversation} and owner is null and due_at > ${new Date(cluster.clock.now() + 500_000)}`;
  return {
    heard: () => expect.poll(resting, { timeout: 10_000 }).toHaveLength(1),
    end: () => cluster.clock.advance({ minutes: 10 }),
  };
}

/** The simulator's own sample of a kind of file. */
export async function sample(cluster, kind) {
  const { file } = await cluster.person((await cluster.newBot()).username).act({ [kind]: true });
  return Buffer.from(await (await fetch(file.url)).arrayBuffer());
}
