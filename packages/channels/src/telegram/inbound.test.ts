import { expect, test } from "vitest";
import { readUpdates } from "./inbound.ts";

const from = { id: 2 ** 52 - 1, first_name: "Ada", last_name: "Lovelace", username: "ada_l" };
const chat = { id: from.id, type: "private" };
const update = (fields, update_id = 1) => ({ update_id, message: { message_id: 7, from, chat, ...fields } });
const read = (fields) => readUpdates([update(fields)], null).inbound[0];

test("a text comes with its person and the message it quotes", () => {
  expect(read({ text: "Hi", reply_to_message: { message_id: 3 } })).toEqual({
    kind: "message",
    person: {
      recipient: "4503599627370495",
      displayName: "Ada Lovelace",
      address: { user_id: "4503599627370495", username: "ada_l" },
    },
    channelMessageId: "7",
    content: { type: "text", text: "Hi" },
    replyTo: "3",
  });
});

test("a person may have no name and no username", () => {
  const { person } = read({ text: "Hi", from: { id: 5, first_name: "" } });
  expect(person).toEqual({ recipient: "5", address: { user_id: "5" } });
});

test.each([
  ["/start quiet-lion-123456", "quiet-lion-123456"],
  ["/start", undefined],
  ["/start two words", undefined],
  ["try /start abc", undefined],
  [`/start ${"a".repeat(65)}`, undefined],
])("the link payload of %j is %j", (text, linkPayload) => {
  expect(read({ text })).toMatchObject({ content: { text }, linkPayload });
});

test("a photo with no file still arrives, with its caption", () => {
  expect(read({ photo: [], caption: "My cat" }).content.text).toBe("Photo (the channel gave no details)\nMy cat");
});

test("texts and names are made storable", () => {
  expect(read({ text: "a\0b", from: { id: 5, first_name: "Ada\ud83d" } })).toMatchObject({
    content: { text: "a\uFFFDb" },
    person: { displayName: "Ada\uFFFD" },
  });
});

test.each([
  ["kicked", "blocked"],
  ["member", "unblocked"],
])("the bot's status %s means %s", (status, kind) => {
  const change = { update_id: 1, my_chat_member: { chat, from, new_chat_member: { status } } };
  expect(readUpdates([change], null).inbound).toMatchObject([{ kind, person: { recipient: String(from.id) } }]);
});

test("channels and unknown kinds are counted and passed", () => {
  const group = { id: -100, type: "channel" };
  const updates = [
    update({ text: "Hi all", chat: group }),
    { update_id: 2, my_chat_member: { chat: group, from, new_chat_member: { status: "kicked" } } },
    { update_id: 3, something_new: {} },
  ];
  expect(readUpdates(updates, null)).toMatchObject({ inbound: [], ignored: 3, unreadable: 0, cursor: "4" });
});

test("an update that cannot be read is counted, and holds up nothing", () => {
  const updates = [null, update({ from: undefined }, 2), update({ text: "Fine" }, 3), update({ message_id: "x" }, 4)];
  expect(readUpdates(updates, null)).toMatchObject({
    inbound: [{ content: { text: "Fine" } }],
    unreadable: 3,
    cursor: "5",
  });
});

test("the cursor follows the last update even downwards, and stays if there is none", () => {
  expect(readUpdates([update({ text: "Hi" }, 12)], "9000").cursor).toBe("13");
  expect(readUpdates([], "9000").cursor).toBe("9000");
});
