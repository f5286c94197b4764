import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { invalid, NOT_FOUND, textsOf } from "../support/spec.ts";

const cluster = useCluster();

test("contacts with one external_id are one person, whose history crosses channels but leaves out groups", async () => {
  const slack = await cluster.teamChat("slack");
  const { app, bot } = await cluster.liveApp(slack.owner);
  await slack.person.say("in the group", { channel: "general", mention: true });
  const { contact: group } = (
    await app.nextEvent("message.received", ({ conversation }) => conversation.kind === "group")
  ).conversation;
  const person = cluster.person(bot.username);
  await person.say("On Telegram");
  const { conversation } = await app.nextEvent(
    "message.received",
    (event) => event.conversation.channel === "telegram",
  );
  for (const id of [slack.contact, conversation.contact])
    await app.patch(`/v1/contacts/${id}`, { external_id: "u1", metadata: { plan: "gold" } });
  expect(await app.patch(`/v1/contacts/${group}`, { external_id: "u1" })).toMatchObject(invalid("external_id"));
  const found = async () => (await app.get("/v1/conversations?external_id=u1")).body.data.map(({ id }) => id);
  expect(await found()).toEqual([conversation.id, slack.conversation]);

  const { data } = (await app.post("/v1/turns/claim", { limit: 10, merge_window_ms: 0, history_of: "person" })).body;
  const turn = data.find((it) => it.conversation.id === conversation.id);
  expect([textsOf(turn.history), turn.contact.metadata]).toEqual([["Hello"], { plan: "gold" }]);
  expect((await app.patch(`/v1/contacts/${slack.contact}`, { external_id: null })).body).toMatchObject({
    metadata: { plan: "gold" },
  });
  expect(await found()).toEqual([conversation.id]);
});

test("an export has all of a person's messages, reactions and files, and nothing that others wrote", async () => {
  const { app, person, newPerson, contact, conversation } = await cluster.teamChat("discord");
  const lines = Array.from({ length: 520 }, (_, index) => `"${index}"\u2028`.concat("!"));
  for (const line of lines) await person.say(line);
  await app.outcome((await app.send(conversation, "Noted")).body.id);
  await person.act({ reaction: "👍" });
  await newPerson().say("of another", { channel: "general", mention: true });
  await person.act({ photo: true, caption: "mine", channel: "general", mention: true });
  const { file_id } = (await app.nextEvent("message.received", ({ data }) => data.message.content.file_id)).data.message
    .content;

  const { body, text, headers } = await app.get(`/v1/contacts/${contact}/export`);
  expect(textsOf(body.messages).filter((it) => it?.endsWith("!"))).toEqual(lines);
  expect(body).toMatchObject({
    contact: { id: contact },
    messages: { length: 523 },
    files: [{ id: file_id }],
    groups: { length: 1 },
  });
  expect(body.events.map(({ type }) => type)).toContain("reaction.added");
  expect(text).not.toContain("of another");
  expect(headers["content-disposition"]).toContain(contact);
  expect(await (await cluster.operatorApp()).live.get(`/v1/contacts/${contact}/export`)).toMatchObject(NOT_FOUND);
});
