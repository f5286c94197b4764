// On default rates, against a simulator that enforces the vendor's. What is judged is order, never speed.
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { hear, subscribeForTest, textOf } from "../support/deliveries.ts";
import { eventually } from "../support/spec.ts";

const cluster = useCluster({ realRates: true });

async function meet({ app, bot }, text) {
  const person = cluster.person(bot.username);
  return { person, conversation: (await hear(app, person, text)).conversation.id };
}

async function refuseOnce({ app, bot }, { person, conversation }) {
  await cluster.fault({ bot: bot.username, user_id: person.id, mode: "fail", retry_after: 600 });
  return app.send(conversation, "Held");
}

const pausedUntil = async ({ sender }) =>
  (await cluster.sql`select paused_until from senders where id = ${sender.id}`)[0].paused_until;

test("a long answer is paced so that Telegram never refuses it, and another chat's overtakes it", async () => {
  const live = await cluster.liveChat();
  const other = await meet(live, "Me too");
  const long = await live.app.send(live.conversation, "word ".repeat(800 * 8), { fallback: "auto" });
  expect(long.body.parts.total).toBe(8);
  await live.person.next();
  const short = await live.app.send(other.conversation, "Short");
  await live.app.outcome(long.body.id);
  expect((await live.app.events("type=message.sent")).map(({ data }) => data.message.id)).toEqual([
    short.body.id,
    long.body.id,
  ]);
  expect((await cluster.sql`select from trace_notes where conversation_id = ${live.conversation}`).count).toBe(0);
});

test("a 429 rests its own chat, and the whole sender only once several chats get one", async () => {
  const live = await cluster.liveChat();
  const [first, ...others] = await Promise.all(["a", "b", "c", "d"].map((text) => meet(live, text)));
  await refuseOnce(live, first);
  await eventually(cluster.faultsLeft).toBe(0);
  await live.app.send(live.conversation, "Unhindered");
  expect((await live.person.next()).text).toBe("Unhindered");
  expect([await first.person.received(), await pausedUntil(live)]).toEqual([[], null]);

  await Promise.all(others.map((chat) => refuseOnce(live, chat)));
  await eventually(() => pausedUntil(live)).not.toBeNull();
  cluster.clock.advance({ minutes: 11 });
  for (const { person } of [first, ...others]) expect((await person.next()).text).toBe("Held");
});

test("answers overtake 3,000 due messages, in the same chat too, and so does another sender's reminder", async () => {
  const live = await cluster.liveChat();
  const [other, elsewhere] = [await meet(live, "Me too"), await cluster.liveChat()];
  const send_at = new Date(cluster.clock.now() + 3_600_000).toISOString();
  const { body } = await live.app.send(live.conversation, "Due", { send_at });
  await cluster.sql`
    insert into messages select (json_populate_record(m, json_build_object('id', left(id, 26) || lpad(n::text, 4, '0')))).*
    from messages m, generate_series(1, 3000) n where id = ${body.id}`;
  await live.app.send(other.conversation, "Due last", { send_at: new Date(Date.parse(send_at) + 1).toISOString() });
  await elsewhere.app.send(elsewhere.conversation, "Elsewhere", {
    send_at: new Date(Date.parse(send_at) + 2).toISOString(),
  });
  await subscribeForTest(live.app, (event) => ({ reply: `Re: ${textOf(event)}` }), { events: ["message.received"] });
  cluster.clock.advance({ hours: 1 });
  await live.person.next();

  await other.person.say("A question");
  await eventually(async () => (await other.person.received()).at(-1)?.text).toBe("Re: A question");
  expect((await other.person.received()).map(({ text }) => text)).not.toContain("Due last");
  expect((await elsewhere.person.next()).text).toBe("Elsewhere");
  await cluster.sql`delete from messages where conversation_id = ${live.conversation} and scheduled`;
  await eventually(async () => (await other.person.received()).at(-1)?.text).toBe("Due last");
});
