import { beforeAll, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { crowd } from "../support/crowd.ts";
import { hear } from "../support/deliveries.ts";
import { eventually, idsOf, invalid, textsOf } from "../support/spec.ts";

const cluster = useCluster();
const find = async (app, query) => (await app.get(`/v1/messages?${new URLSearchParams(query)}`)).body;
const found = async (app, q, more = {}) => textsOf((await find(app, { q, ...more })).data);

const WRITTEN = {
  "Order #2026-0042, for José García-Müller": ["2026-0042", "jose garcia", "MULLER order", "#2026", "ＪＯＳＥ"],
  "0042 was in 2026": [],
  "ПРИВЕТ, ёлка": ["привет", "Елка"],
  "Ο ΔΡΌΜΟΣ": ["δρομος"],
  "Große Straße in Łódź, İzmir and ıspanak": ["STRASSE", "lodz", "izmir", "ispanak"],
  明日東京に行きます: ["東京", "行き"],
  京都の東: [],
  "주문을 취소해 주세요": ["주문"],
  สวัสดีครับ: ["สวัสดี"],
  "مَرْحَبًا ٤٧١١؟": ["مرحبا", "4711"],
  "नमस्ते दुनिया।": ["दुनिया"],
  "it’s zero\u200bwidth 👍": ["it's", "zerowidth", "👍"],
};
let chat = {};
beforeAll(async () => {
  chat = await cluster.liveChat();
  for (const text of Object.keys(WRITTEN)) await hear(chat.app, chat.person, text);
});

test.each(Object.entries(WRITTEN).flatMap(([text, queries]) => queries.map((q) => [q, text])))(
  "%s finds %s",
  async (q, text) => {
    const texts = await found(chat.app, q);
    expect(texts).toContain(text);
    if (q !== "#2026") expect(texts).toEqual([text]);
  },
);

test("every word must be there whole, and no character is an operator", async () => {
  for (const q of ["jose nobody", "jos", "%", "_", "a|b", "'", "\\", "order & !x", chat.owner.id, chat.conversation])
    expect(await found(chat.app, q), q).toEqual([]);
  expect(await chat.app.get("/v1/messages?q=%20")).toMatchObject(invalid("q"));
});

test("another app and the other mode find nothing", async () => {
  const other = await cluster.liveChat();
  for (const app of [other.app, chat.owner.test]) {
    expect(await found(app, "garcia")).toEqual([]);
    expect((await find(app, { contact: chat.contact })).data).toEqual([]);
  }
});

test("a search follows sends, edits, unsends and erasure", async () => {
  const { app, person, conversation, contact } = await cluster.liveChat();
  const { id } = (await app.send(conversation, `Parcel ${"x".repeat(3000)}`)).body;
  await app.outcome(id);
  expect(idsOf((await find(app, { q: "parcel" })).data)).toEqual([id]);
  await app.patch(`/v1/messages/${id}`, { content: "Letter" });
  expect([await found(app, "parcel"), await found(app, "letter")]).toEqual([[], ["Letter"]]);
  await app.delete(`/v1/messages/${id}`);
  expect(await found(app, "letter")).toEqual([]);

  await person.act({ edit: 1, text: "Goodbye" });
  await eventually(() => found(app, "goodbye")).toEqual(["Goodbye"]);
  await app.send(conversation, "Later on", { send_at: new Date(Date.now() + 3_600_000).toISOString() });
  expect(await found(app, "later", { scheduled: true })).toEqual(["Later on"]);
  expect(textsOf((await find(app, { contact })).data)).toEqual(["Later on", "Letter", "Goodbye"]);
  await app.delete(`/v1/contacts/${contact}`);
  expect(await found(app, "goodbye")).toEqual([]);
});

test("pages of a common word neither skip nor repeat, across days and in both directions", async () => {
  const { app, owner } = await cluster.liveApp();
  const people = await crowd(cluster, owner.id, 300, { mode: "live" });
  const wanted = people.filter(({ question }) => question.includes("Portugal")).map(({ asked }) => `msg${asked}`);
  const ids = [];
  for (let more = true; more; ) {
    const page = await find(app, { q: "portugal", limit: 7, after: ids.at(-1) ?? "" });
    ids.push(...idsOf(page.data));
    more = page.has_more;
  }
  expect(ids).toEqual(wanted);
  expect(idsOf((await find(app, { q: "portugal", limit: 2, before: ids[30] })).data)).toEqual(ids.slice(28, 30));
  expect(idsOf((await find(app, { q: "portugal", conversation: people[2].conversation })).data)).toEqual([ids[0]]);
});
