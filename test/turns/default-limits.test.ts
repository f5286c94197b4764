import { Switchboard, turnStream } from "@switchboard/client";
import { expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { eventually, times } from "../support/spec.ts";

const cluster = useCluster({ env: { IMESSAGE_SENDS_PER_SECOND: "", KEY_REQUESTS_PER_MINUTE: "" } });

test("40 people who write to one line at once get 40 runs and 40 answers, from two replicas", async () => {
  const { app, person } = await cluster.lineApp();
  const [runs, errors] = [[], []];
  const handler = ({ text }) => runs.push(text) && `Re: ${text}`;
  for (const _ of "ab") {
    const turns = turnStream(new Switchboard({ url: cluster.url, key: app.key }), handler, {
      onError: (it) => errors.push(it),
    });
    onTestFinished(() => turns.drain());
    await turns.ready;
  }
  const people = await times(40, () => person());
  await Promise.all(people.map((it, index) => it.say(`Question ${index}`)));
  await eventually(async () => (await app.get("/v1/turns?status=answered&limit=100")).body.data).toHaveLength(40);

  // The line sends one message a second.
  const sent = async () => (await app.events("type=message.sent")).length;
  expect(await sent()).toBeLessThan(40);
  await eventually(() => {
    cluster.clock.advance({ seconds: 1 });
    return sent();
  }).toBe(40);
  const screens = await Promise.all(people.map(async (it) => (await it.received()).map(({ text }) => text)));
  expect(screens).toEqual(people.map((_, index) => [`Re: Question ${index}`]));
  expect([runs.length, errors]).toEqual([40, []]);
});
