import { expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { freezeClock } from "../support/spec.ts";

const cluster = useCluster({ env: { TELEGRAM_SENDS_PER_SECOND: "10", NEW_CONTACTS_PER_HOUR: "50" } });

test("frames behind a paced one are refused too, so that repeating them keeps the order", async () => {
  const { app, person, conversation } = await cluster.liveChat();
  const stream = await app.stream("type=message.failed");
  const texts = Array.from({ length: 60 }, (_, index) => `frame ${index}`);
  freezeClock(cluster);
  let rounds = 0;
  for (let left = texts; left.length > 0; rounds++) {
    for (const content of left) stream.send({ type: "send", ref: `${rounds} ${content}`, conversation, content });
    const answers = await Promise.all(left.map((content) => stream.answer(`${rounds} ${content}`)));
    left = left.filter((_, index) => answers[index].type === "error");
    cluster.clock.advance({ seconds: 1 });
  }
  expect(rounds).toBeGreaterThan(1);
  const hurrying = setInterval(() => cluster.clock.advance({ seconds: 5 }), 50);
  onTestFinished(() => clearInterval(hurrying));
  expect(await person.nextTexts(60)).toEqual(texts);
});

test("a throttled sender cannot write to a silent contact by their conversation's id either", async () => {
  const { app, sender, conversation: answered } = await cluster.liveChat();
  const started = [];
  for (let address = 1; address <= 10; address++) {
    started.push(
      await app.post("/v1/messages", { sender: sender.id, to: { address: `${address}` }, content: "Offer" }),
    );
  }
  cluster.clock.advance({ seconds: 2 });
  expect((await app.send(started[0].body.conversation, "Offer, again")).body.error.type).toBe("sender_throttled");
  expect((await app.send(answered, "A reply")).status).toBe(202);
});

test("a message of a sender that never comes back fails after 72 hours", async () => {
  const { app, bot, sender, person, conversation } = await cluster.liveChat();
  await cluster.fault({ bot: bot.username, user_id: person.id, mode: "fail", retry_after: 600 });
  const { body } = await app.send(conversation, "Stranded");
  await app.delete(`/v1/senders/${sender.id}`);
  cluster.clock.advance({ hours: 73 });
  expect((await app.outcome(body.id)).error.channel_code).toBe("queued_too_long");
});
