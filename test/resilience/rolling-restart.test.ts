import { afterEach, expect, test } from "vitest";
import { createClient } from "../support/client.ts";
import { useCluster } from "../support/cluster.ts";
import { freePort, spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { echo, subscribe } from "../support/receiver.ts";
import { textsOf, times } from "../support/spec.ts";

const cluster = useCluster({ roles: ["api"], env: { SHUTDOWN_GRACE_SECONDS: "25" } });
afterEach(stopProcesses);

async function serve(role, port) {
  const served = spawnSwitchboard(["serve", role], { env: { ...cluster.env, PORT: String(port), LOG_LEVEL: "info" } });
  await served.waitFor(/"ready"/);
  return { role, port, ...served };
}

test("a rolling restart of every role drops no request and leaves no outcome unknown", async () => {
  const old = await Promise.all(
    ["api", "gate", "dispatcher", "poller"].map(async (role) => serve(role, await freePort())),
  );
  const ports = [old[0].port, await freePort()];
  const { app, bot } = await cluster.liveApp();
  const hook = await subscribe(app, echo);
  const people = await times(4, async () => {
    const person = cluster.person(bot.username);
    // Slow calls, so that some are always in flight when a signal comes.
    await cluster.fault({ bot: bot.username, user_id: person.id, mode: "delay", seconds: 0.1, count: 10_000 });
    await person.say("0");
    await person.next();
    return person;
  });

  /** As a load balancer does: it moves on if the connection is refused, and on no other fault. */
  async function send(conversation, text) {
    const through = (port) => createClient(`http://127.0.0.1:${port}`, app.key).send(conversation, text);
    return through(ports[0]).catch((error) =>
      error.cause?.code === "ECONNREFUSED" ? through(ports[1]) : Promise.reject(error),
    );
  }

  let restarting = true;
  const talks = people.map(async (person, index) => {
    const conversation = (await app.events("type=conversation.started")).find(
      ({ data }) => data.contact.address.user_id === String(person.id),
    ).conversation.id;
    const expected = ["0"];
    for (let turn = 1; restarting; turn++) {
      const text = `${index}.${turn}`;
      if (index % 2) await person.say(text);
      else expect((await send(conversation, text)).status).toBe(202);
      expected.push((await person.next()).text === text ? text : `${text} was not next`);
    }
    expect(textsOf(await person.received())).toEqual(expected);
  });
  const restart = (async () => {
    for (const leaving of old) {
      await serve(leaving.role, ports[1]);
      expect(await leaving.stop()).toMatchObject({ code: 0, stderr: "" });
    }
  })().finally(() => {
    restarting = false;
  });
  await Promise.all([restart, ...talks]);

  expect(await app.events("type=message.failed")).toEqual([]);
  expect(new Set(hook.all.map(({ event }) => event.id)).size).toBe(hook.all.length);
});
