import { expect, test, vi } from "vitest";
import { SAMPLES } from "../files/samples.ts";
import { ADA, CHAT, startTestLine } from "../testing/line.ts";

test("a call needs the password, and the Private API both its flags", async () => {
  const { script, line, api, set, send } = await startTestLine();
  const ping = async (query) => (await script("GET", `/relay/${line.id}/api/v1/ping${query}`)).body;
  expect(await ping("")).toMatchObject({ status: 401, error: { message: "Missing server password!" } });
  expect((await ping("?password=no")).error).toEqual({ type: "Authentication Error", message: "Unauthorized" });
  expect((await ping(`?token=${line.password}`)).data).toBe("pong");
  await set({ helper_connected: false });
  expect((await api("GET", "server/info")).data).toMatchObject({ private_api: true, helper_connected: false });
  expect((await send("a")).error.message).toBe("iMessage Private API Helper is not connected!");
  await set({ private_api: false });
  const reply = { method: "apple-script", tempGuid: "t", selectedMessageGuid: "x" };
  expect((await send("a", reply)).error.message).toBe("iMessage Private API is not enabled!");
  expect((await send("a", { method: "apple-script" })).error.message).toMatch(/'tempGuid' is required/);
  expect((await send("a", { method: "apple-script", tempGuid: "t" })).status).toBe(200);
});

test("a send echoes twice, is delivered, and is read when the person reads", async () => {
  const { send, hooks, act, seen, query, hello } = await startTestLine();
  const { data } = await send("Hi", { tempGuid: "t", selectedMessageGuid: hello.vendor_id });
  expect(data).toMatchObject({ tempGuid: "t", isFromMe: true, threadOriginatorGuid: hello.vendor_id });
  const echoes = (await hooks(3)).map((hook) => `${hook.type} ${hook.data.tempGuid} ${"chats" in hook.data}`);
  expect(echoes.sort()).toEqual([
    "new-message t true",
    "new-message undefined true",
    "updated-message undefined false",
  ]);
  expect((await seen()).data[1]).toMatchObject({ id: 2, from: "bot", text: "Hi", reply_to: 1, status: "delivered" });
  await act({ read: true });
  expect(await hooks(1)).toMatchObject([{ type: "updated-message", data: { dateRead: expect.any(Number) } }]);
  expect((await query())[1]).not.toHaveProperty("tempGuid");
});

test("a tempGuid is refused in flight, and sends again afterwards", async () => {
  const { send, fault, script, seen } = await startTestLine();
  await fault({ method: "message/text", address: ADA, mode: "delay", seconds: 100 });
  const first = send("a", { tempGuid: "t" });
  await vi.waitUntil(async () => (await script("GET", "/faults")).body.left === 0);
  expect((await send("a", { tempGuid: "t" })).error.message).toBe(
    "Message is already queued to be sent! (Temp GUID: t)",
  );
  await script("DELETE", "/faults");
  await first;
  await send("a", { tempGuid: "t" });
  expect((await seen()).data).toHaveLength(3);
});

test("a row's error fails a text with 500, but a tapback with 200", async () => {
  const { send, fault, api, hello, seen } = await startTestLine();
  await fault({ mode: "fail", code: 22, count: 2 });
  expect(await send("a")).toMatchObject({ status: 500, message: "Message Send Error", data: { error: 22 } });
  const tapback = { chatGuid: CHAT, selectedMessageGuid: hello.vendor_id, reaction: "like" };
  expect(await api("POST", "message/react", tapback)).toMatchObject({ status: 200, data: { error: 22 } });
  expect((await seen()).data).toEqual([hello]);
  await api("POST", "message/react", tapback);
  expect((await seen()).data[0].reactions).toEqual({ bot: "👍" });
});

test("an edit or an unsend that comes too late is answered 200 and ignored", async () => {
  const { send, api, advance, seen } = await startTestLine();
  const { guid } = (await send("a")).data;
  const edit = (text) =>
    api("POST", `message/${guid}/edit`, { editedMessage: text, backwardsCompatibilityMessage: text });
  advance(121_000);
  expect((await api("POST", `message/${guid}/unsend`)).data).toMatchObject({ dateEdited: null, partCount: 1 });
  const { dateEdited } = (await edit("b")).data;
  advance(15 * 60_000);
  expect((await edit("c")).data).toMatchObject({ text: "b", dateEdited });
  const unsent = await api("POST", `message/${(await send("d")).data.guid}/unsend`);
  expect(unsent.data).toMatchObject({ dateEdited: expect.any(Number), partCount: 0 });
  expect((await seen()).data).toMatchObject([{ text: "Hello" }, { text: "b", edited: true }]);
});

test("DELETE starts typing, and a voice message ends it", async () => {
  const { api, apiUrl, seen } = await startTestLine();
  await api("DELETE", `chat/${encodeURIComponent(CHAT)}/typing`);
  expect((await seen()).typing).toBe(true);
  const body = new FormData();
  body.set("attachment", new Blob([SAMPLES.audio.bytes]), "a.mp3");
  const fields = { chatGuid: CHAT, name: "a.mp3", method: "private-api", isAudioMessage: "true" };
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  await fetch(apiUrl("message/attachment"), { method: "POST", body });
  const { typing, data } = await seen();
  expect([typing, data[1].file.kind]).toEqual([false, "voice"]);
  expect(Buffer.from(await (await fetch(data[1].file.url)).arrayBuffer())).toEqual(SAMPLES.audio.bytes);
});

test("on macOS 26 a wrong prefix sends yet fails, and only the Private API starts a chat", async () => {
  const { send, api, seen } = await startTestLine({ macos: 26 });
  expect(await send("a", { method: "apple-script", tempGuid: "t" })).toMatchObject({ status: 500, data: null });
  expect((await seen()).data[1].text).toBe("a");
  const start = (method) => api("POST", "chat/new", { addresses: ["bo@example.com"], message: "Hi", method });
  expect((await start("apple-script")).error.message).toContain("-1700");
  expect((await start("private-api")).data).toMatchObject({ guid: "any;-;bo@example.com", messages: [{ text: "Hi" }] });
});
