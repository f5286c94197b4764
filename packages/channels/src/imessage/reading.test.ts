import { expect, test } from "vitest";
import { Reading } from "./reading.ts";
import { reread } from "./receive.ts";

const START = {
  last: { id: 10, date: 0 },
  floor: 100,
  open: [],
  recent: [],
  undelivered: [],
  unread: [],
  editable: [],
  turn: 0,
};
const PHOTO = { guid: "A", mimeType: "image/heic", transferName: "IMG_1.HEIC" };

const row = (id, more = {}, address = "+15555550100") => ({
  originalROWID: id,
  guid: `M${id}`,
  isFromMe: false,
  text: `Text ${id}`,
  handle: { address },
  chats: [{ guid: `any;-;${address}` }],
  attachments: [],
  dateCreated: 1000 + id,
  dateEdited: null,
  ...more,
});

function read(added, { cursor = START, changed = [], now = 0 } = {}) {
  const reading = new Reading(cursor, now);
  reading.read(changed, added);
  return reading;
}
const ids = ({ inbound }) => inbound.map((it) => it.channelMessageId);

test("a row that is linked to its chat after a later one is read then, and a gap is given up in the end", () => {
  const { cursor } = read([row(13, { isFromMe: true })]);
  expect(cursor.open.map(([id]) => id)).toEqual([11, 12]);
  const next = read([], { cursor, changed: [row(12)], now: 4000 });
  expect(ids(next)).toEqual(["M12"]);
  expect(read([], { cursor: next.cursor, now: 5000 }).cursor).toEqual(next.cursor);
  expect(read([], { cursor: next.cursor, now: 200_000 }).cursor.open).toEqual([]);
  expect(read([row(9_000_000)]).cursor.open).toHaveLength(201);
});

test("a row without its attachments holds up its own chat only, and not for ever", () => {
  const [empty, after] = [row(11, { text: null }), row(12)];
  const first = read([empty, after, row(13, {}, "Ada@Example.com")]);
  expect(first.inbound).toMatchObject([{ channelMessageId: "M13", person: { recipient: "ada@example.com" } }]);
  const second = read([], { cursor: first.cursor, changed: [empty, after], now: 6000 });
  expect(ids(second)).toEqual(["M12"]);
  expect(ids(read([], { cursor: second.cursor, changed: [{ ...empty, attachments: [PHOTO] }], now: 9000 }))).toEqual([
    "M11",
  ]);
});

test("a photo that follows what looked like plain text is not lost", () => {
  const changed = [row(11, { attachments: [PHOTO] })];
  const { inbound, cursor } = read([], { cursor: read([row(11)]).cursor, changed, now: 2000 });
  expect(inbound).toMatchObject([{ channelMessageId: "M11@0", content: { as: "image" } }]);
  expect(read([], { cursor, changed, now: 3000 }).inbound).toEqual([]);
});

test("several attachments are an album with one caption, and a link's preview is none", () => {
  const preview = {
    text: "https://example.com",
    balloonBundleId: "com.apple.messages.URLBalloonProvider",
    attachments: [{ guid: "P", transferName: "1.pluginPayloadAttachment" }],
  };
  expect(read([row(11, { attachments: [PHOTO, { guid: "B" }] }), row(12, preview)]).inbound).toMatchObject([
    { album: "M11", content: { as: "image", caption: "Text 11", filename: "IMG_1.jpg" } },
    { album: "M11", channelMessageId: "M11#1", content: { as: "document", reference: "B" } },
    { content: { type: "text", text: "https://example.com" } },
  ]);
});

test("history that iCloud adds as new rows is counted and not read", () => {
  const { inbound, ignored } = read([row(11, { dateCreated: 5 })]);
  expect([inbound, ignored]).toEqual([[], 1]);
});

test("a group's row never passes for a direct one, nor does one with no chat", () => {
  const both = [{ guid: "any;-;+15555550100" }, { guid: "any;+;chat1" }];
  const { inbound } = read([row(11, { chats: both }), row(12, { chats: [] })]);
  expect(inbound).toMatchObject([
    { person: { recipient: "any;+;chat1", isGroup: true }, author: { recipient: "+15555550100" } },
  ]);
});

test.each([
  ["2006", "Reacted 👨‍👩‍👧 to “Done 🎉”", { added: ["👨‍👩‍👧"], removed: [] }],
  ["2006", "Hat auf „Fertig 🎉“ mit 🇩🇪 reagiert", { added: ["🇩🇪"] }],
  ["3006", "Removed 🔥 from “Done”", { added: [], removed: ["🔥"] }],
])("the custom tapback %s %s", (associatedMessageType, text, change) => {
  const { inbound } = read([row(11, { associatedMessageType, text, associatedMessageGuid: "bp:M2" })]);
  expect(inbound).toMatchObject([{ kind: "reaction", to: "M2", sole: "M11", ...change }]);
});

test("an error that Messages notes later fails our message", () => {
  const ours = row(11, { isFromMe: true });
  const { receipts, cursor } = read([], { cursor: read([ours]).cursor, changed: [{ ...ours, error: 22 }] });
  expect(receipts).toMatchObject([{ channelMessageId: "M11", status: "failed", refusal: { type: "channel_error" } }]);
  expect(cursor.undelivered).toEqual([]);
});

test("a row that was set aside is read as a new one", () => {
  expect(ids(reread(JSON.stringify(row(11)), Date.now()))).toEqual(["M11"]);
  expect(reread('{"guid":null}', Date.now())).toMatchObject({ inbound: [], unreadable: 1 });
});
