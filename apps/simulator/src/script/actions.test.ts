import { expect, test } from "vitest";
import { SAMPLES } from "../files/samples.ts";
import { startTestChat } from "../testing/over-http.ts";

const PLACE = { latitude: 51.5, longitude: -0.12 };
const URL_ENTITY = { type: "url", offset: 0, length: 5 };

test.each([
  [{ text: "a.com", entities: [URL_ENTITY] }, { entities: [URL_ENTITY] }],
  [
    { photo: true, caption: "cat", album: "a" },
    { photo: [{ width: 90 }, { width: 320 }], caption: "cat", media_group_id: "a" },
  ],
  [
    { voice: { duration: 9 }, reply_to: 1 },
    { voice: { duration: 9, mime_type: "audio/ogg" }, reply_to_message: { text: "hi" } },
  ],
  [{ document: btoa("notes") }, { document: { file_size: 5, mime_type: "application/octet-stream" } }],
  [{ document: { filename: "a.x", mime_type: "x/y" } }, { document: { file_name: "a.x", mime_type: "x/y" } }],
  [{ video: { size: 35e6 } }, { video: { file_size: 35e6, mime_type: "video/mp4" } }],
  [{ audio: true }, { audio: { mime_type: "audio/mpeg" } }],
  [{ animation: true }, { animation: { mime_type: "video/mp4" }, document: { mime_type: "video/mp4" } }],
  [{ sticker: true }, { sticker: { emoji: "🙂", is_video: false } }],
  [{ video_note: true }, { video_note: { length: 240 } }],
  [{ location: PLACE }, { location: PLACE }],
  [{ venue: { location: PLACE, title: "Pub", address: "1 Road" } }, { venue: { title: "Pub" }, location: PLACE }],
  [{ contact: { first_name: "Bo", phone_number: "1", vcard: "v" } }, { contact: { vcard: "v" } }],
  [
    { poll: { question: "Tea?", options: [{ text: "Yes" }] } },
    { poll: { options: [{ text: "Yes", voter_count: 0 }] } },
  ],
  [{ dice: {} }, { dice: { emoji: "🎲", value: 1 } }],
  [{ rich_message: { blocks: [{ type: "divider" }] } }, { rich_message: { blocks: [{ type: "divider" }] } }],
])("%j reaches the bot in Telegram's shape", async (action, message) => {
  const { act, updates } = await startTestChat();
  await act(action);
  const [update] = await updates();
  expect(update.message).toMatchObject(message);
  expect(update.message.text).toBe(action.text);
});

test.each([
  [{ photo: "no!" }, "must be base64"],
  [{ photo: false }, "must be true, a base64 string"],
  [{ photo: "" }, "must not be empty"],
  [{ photo: { data: "AAAA", size: 1 } }, "must not be less"],
  [{ sticker: true, caption: "a" }, '"caption" does not go with "sticker"'],
  [{ location: { latitude: 1 } }, '"location.longitude" is required'],
  [{ text: "a", entities: [URL_ENTITY] }, "ends after the end"],
  [{ reaction: "🥑", message: 1 }, "one of Telegram's"],
  [{ reaction: "👍" }, "no such message"],
  [{ tap: "a", message: 1 }, "a message from the bot"],
  [{ edit: 1 }, "needs the new"],
  [{ edit: 2, text: "a" }, "that this person sent"],
])("%j is refused", async (action, reason) => {
  const { act } = await startTestChat();
  expect((await act(action)).error.message).toContain(reason);
});

test("an edit brings the whole message again, even unchanged", async () => {
  const { act, updates } = await startTestChat();
  await act({ photo: true, caption: "cat" });
  await act({ edit: 1, text: "hi" });
  expect(await act({ edit: 2, caption: "dog" })).toMatchObject({ text: "dog", edited: true });
  const [photo, ...edits] = await updates();
  expect(edits.map((update) => update.edited_message)).toMatchObject([
    { message_id: 1, text: "hi", edit_date: 1000 },
    { ...photo.message, caption: "dog" },
  ]);
});

test("reactions are reported, old and new, only once the bot has asked for them", async () => {
  const { act, bot, updates } = await startTestChat();
  await bot("sendMessage", { text: "a" });
  await act({ reaction: "👍" });
  expect(await updates({ allowed_updates: ["message_reaction"] })).toEqual([]);
  for (const reaction of ["❤\ufe0f", "❤", ""]) await act({ reaction });
  expect((await updates()).map((update) => update.message_reaction)).toMatchObject([
    { message_id: 2, old_reaction: [{ emoji: "👍" }], new_reaction: [{ type: "emoji", emoji: "❤" }] },
    { old_reaction: [{ emoji: "❤" }], new_reaction: [] },
  ]);
});

test("a raw update is passed on as it is, under the next id", async () => {
  const { act, updates } = await startTestChat();
  await updates({ allowed_updates: ["message"] });
  const { update_id } = await act({ update: { update_id: 1, novelty: { chat: null } } });
  expect(await updates()).toEqual([{ update_id, novelty: { chat: null } }]);
});

test("with a version, the chat waits for any change", async () => {
  const { chat, act } = await startTestChat();
  const waiting = chat(7, `version=${(await chat(7)).version}&wait=20`);
  await act({ reaction: "👍", message: 1 });
  expect((await waiting).data[0].reactions).toEqual({ person: "👍" });
});

test("a file that could run scripts is served only as a download; others in ranges too", async () => {
  const { act } = await startTestChat();
  for (const mime_type of ["text/html", "image/svg+xml"]) {
    const { headers } = await fetch((await act({ photo: { data: btoa("<svg/>"), mime_type } })).file.url);
    expect(Object.fromEntries(headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": "attachment",
      "x-content-type-options": "nosniff",
    });
  }
  const part = await fetch((await act({ video: true })).file.url, { headers: { range: "bytes=4-7" } });
  expect([part.status, await part.text()]).toEqual([206, SAMPLES.video.bytes.toString("latin1", 4, 8)]);
});
