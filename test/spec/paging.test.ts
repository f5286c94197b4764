import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { subscribe } from "../support/receiver.ts";
import { eventually, extraApi, idsOf, invalid, textsOf, times, unusedId } from "../support/spec.ts";

const cluster = useCluster();

/** Each makes a list of five, and gives its ids in the order that they came to be. */
const LISTS = {
  async senders() {
    const owner = await cluster.operatorApp();
    return { app: owner.live, ids: await inTurn(async () => (await cluster.liveApp(owner)).sender.id) };
  },
  conversations: () => joined("conversation"),
  contacts: () => joined("contact"),
  async messages() {
    const { app, person, conversation } = await cluster.chat();
    const ids = await inTurn(async (index) =>
      index % 2 ? (await app.send(conversation, "Out")).body.id : (await say(app, person, `${index}`)).data.message.id,
    );
    return { app, ids, path: `/v1/conversations/${conversation}/messages` };
  },
  async events() {
    const { app, person } = await cluster.chat();
    return {
      app,
      ids: [await app.lastEventId(), ...(await inTurn(async (i) => (await say(app, person, `${i}`)).id, 4))],
    };
  },
  async webhook_endpoints() {
    const { live: app } = await cluster.operatorApp();
    return { app, ids: await inTurn(async () => (await subscribe(app)).endpoint.id) };
  },
  async webhook_deliveries() {
    const { app, person } = await cluster.chat();
    const hook = await subscribe(app);
    return {
      app,
      ids: await inTurn(() => person.say("Hi").then(async () => (await hook.next()).headers["service-delivery"])),
    };
  },
};

async function inTurn(make, count = 5) {
  const made = [];
  while (made.length < count) made.push(await make(made.length));
  return made;
}

async function joined(field) {
  const { test: app } = await cluster.operatorApp();
  return { app, ids: await inTurn(async () => (await cluster.join(app))[field]) };
}

async function say(app, person, text) {
  await person.say(text);
  return app.nextEvent("message.received", ({ data }) => data.message.content.text === text);
}

test.each(Object.keys(LISTS))("%s are paged in both directions, by their own ids only", async (name) => {
  const [{ app, ids, path = `/v1/${name}` }, foreign] = await times(2, LISTS[name]);
  const [a, b, c, d, e] = name === "events" ? ids : ids.toReversed();
  const page = async (query) => {
    const { body } = await app.get(`${path}?${query}`);
    return [idsOf(body.data), body.has_more];
  };
  expect(await page("")).toEqual([[a, b, c, d, e], false]);
  expect(await page("limit=5&after=&before=")).toEqual([[a, b, c, d, e], false]);
  expect(await page("limit=2")).toEqual([[a, b], true]);
  expect(await page(`limit=2&after=${b}`)).toEqual([[c, d], true]);
  expect(await page(`limit=2&after=${c}`)).toEqual([[d, e], false]);
  expect(await page(`after=${e}`)).toEqual([[], false]);
  expect(await page(`limit=2&before=${e}`)).toEqual([[c, d], true]);
  expect(await page(`limit=2&before=${c}`)).toEqual([[a, b], false]);
  expect(await page(`before=${a}`)).toEqual([[], false]);

  expect((await app.get(`${path}?after=${a}&before=${e}`)).body.error).toMatchObject({
    type: "invalid_request",
    param: expect.stringMatching(/^(after|before)$/),
  });
  for (const param of ["after", "before"]) {
    for (const cursor of ["7", "%00", unusedId(a.split("_")[0]), foreign.ids[0], `${a}&${param}=${b}`]) {
      expect(await app.get(`${path}?${param}=${cursor}`)).toMatchObject(invalid(param));
    }
  }
  for (const limit of ["0", "101", "-1", "1.5", "ten", "1&limit=2"]) {
    expect(await app.get(`${path}?limit=${limit}`)).toMatchObject(invalid("limit"));
  }
});

test("a page holds 20 by default and up to 100", async () => {
  const { app, conversation } = await cluster.chat();
  await times(101, () => app.send(conversation, "Hi"));
  for (const [query, length] of [
    ["", 20],
    ["limit=1", 1],
    ["limit=100", 100],
  ]) {
    const { body } = await app.get(`/v1/conversations/${conversation}/messages?${query}`);
    expect([body.data.length, body.has_more]).toEqual([length, true]);
  }
});

test("a message is no cursor for another conversation's history", async () => {
  const { app, conversation } = await cluster.chat();
  const { body } = await app.send((await cluster.join(app)).conversation, "Hi");
  expect(await app.get(`/v1/conversations/${conversation}/messages?after=${body.id}`)).toMatchObject(invalid("after"));
});

test("a deleted item stays a cursor, of its own list only", async () => {
  const { app, ids } = await LISTS.webhook_endpoints();
  await app.delete(`/v1/webhook_endpoints/${ids[2]}`);
  expect(idsOf((await app.get(`/v1/webhook_endpoints?after=${ids[2]}`)).body.data)).toEqual([ids[1], ids[0]]);
  expect(await app.get(`/v1/contacts?after=${ids[2]}`)).toMatchObject(invalid("after"));
});

describe("wait", () => {
  /** Gives the answer to come, once the api has admitted the request. */
  async function waiting(app, path) {
    const remaining = async () => Number((await app.get("/v1/app")).headers["ratelimit-remaining"]);
    let expected = await remaining();
    const answer = app.get(path);
    await eventually(async () => --expected - (await remaining())).toBe(1);
    return { answer };
  }

  test.each(["51", "-1", "soon"])("of %s is refused", async (wait) => {
    const { app, conversation } = await cluster.chat();
    for (const path of ["events", `conversations/${conversation}/messages`]) {
      expect(await app.get(`/v1/${path}?wait=${wait}`)).toMatchObject(invalid("wait"));
    }
  });

  test("ends with an empty page when nothing comes", async () => {
    const { live } = await cluster.operatorApp();
    const began = performance.now();
    expect((await live.get("/v1/events?wait=1")).body).toEqual({ data: [], has_more: false });
    expect(performance.now() - began).toBeGreaterThan(950);
  });

  test("does not wait when there is something already", async () => {
    const { app } = await cluster.chat();
    expect((await app.get("/v1/events?wait=50")).body.data).toHaveLength(1);
  });

  test("on the log outlasts events that the filter leaves out, on any api", async () => {
    const { app, person, conversation } = await cluster.chat();
    const { answer } = await waiting(
      (await extraApi(cluster)).client(app.key),
      "/v1/events?type=message.received&wait=50",
    );
    await app.outcome((await app.send(conversation, "Out")).body.id);
    await person.say("In");
    expect((await answer).body.data).toMatchObject([{ data: { message: { content: { text: "In" } } } }]);
  });

  test("on a history gives the next message of that conversation", async () => {
    const { app, person, conversation } = await cluster.chat();
    const other = await cluster.join(app);
    const first = (await say(app, person, "First")).data.message;
    const { answer } = await waiting(app, `/v1/conversations/${conversation}/messages?before=${first.id}&wait=50`);
    await say(app, other.person, "Elsewhere");
    await person.say("Second");
    expect(textsOf((await answer).body.data)).toEqual(["Second"]);
  });
});
