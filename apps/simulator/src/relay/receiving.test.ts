import { expect, test } from "vitest";
import { freePort } from "../../../../test/support/processes.ts";
import { SAMPLES } from "../files/samples.ts";
import { temporaryDataDir } from "../testing/data-dir.ts";
import { ADA, startTestLine } from "../testing/line.ts";
import { startTestSimulator } from "../testing/over-http.ts";

const texts = (rows) => rows.map((row) => row.text);

test("a query goes by date, pages, joins on request and runs its statements", async () => {
  const { act, api, query, advance } = await startTestLine();
  await act({ text: "early", sent_ago_ms: 5 });
  advance(1);
  await act({ text: "unlinked", linked_after_ms: 60_000 });
  expect(await query()).toMatchObject([{ text: "early", originalROWID: 2, chats: [] }, {}, { text: "unlinked" }]);
  const page = await api("POST", "message/query", { with: ["chat"], offset: 1, limit: 1 });
  expect(page).toMatchObject({ data: [{ text: "early", chats: [{ style: 45 }] }], metadata: { total: 2, count: 1 } });
  const where = (statement, args) => ({ where: [{ statement, args }] });
  const either = "(message.ROWID IN (:...ids) AND message.date_read = 0 OR message.ROWID > :last)";
  expect(texts(await query(where(either, { ids: [1], last: 2 })))).toEqual(["Hello", "unlinked"]);
  expect((await api("POST", "message/query", where("message.nope = 1"))).error.message).toContain("cannot run");
  expect((await api("POST", "message/query", { limit: 1001 })).status).toBe(400);
});

test("attachments come late, reach the disk later, and are converted", async () => {
  const { act, api, apiUrl, hooks, advance } = await startTestLine();
  const photo = { data: "aGVpYw==", mime_type: "image/heic" };
  const { vendor_id } = await act({ photo, attachments_after_ms: 2_000, on_disk_after_ms: 3_000 });
  expect(await hooks(1)).toMatchObject([{ data: { text: "", attachments: [] } }]);
  advance(2_000);
  const path = `attachment/${(await api("GET", `message/${vendor_id}?with=attachments`)).data.attachments[0].guid}/download`;
  expect((await api("GET", path)).error.message).toBe("Attachment does not exist in disk!");
  advance(1_000);
  expect(Buffer.from(await (await fetch(apiUrl(path))).arrayBuffer())).toEqual(SAMPLES.photo.bytes);
  expect(await (await fetch(apiUrl(`${path}?original=true`))).text()).toBe("heic");
  expect((await api("GET", "attachment/x/download")).status).toBe(500);
  expect((await api("GET", "attachment/x/download?force=false")).status).toBe(404);
});

test("an hour on an edit or receipt is new again, and a late error or a stopped relay tells nothing", async () => {
  const { act, send, hooks, advance, set, api, query } = await startTestLine({ auto_deliver: false });
  await send("a");
  await send("b");
  await hooks(2);
  await act({ error: 22 });
  await set({ down: true });
  await act({ text: "missed" });
  await expect(api("GET", "ping")).rejects.toThrow();
  await set({ down: false });
  await act({ deliver: true, message: 2 });
  expect(await hooks(1)).toMatchObject([{ type: "new-message", data: { text: "a", isDelivered: true } }]);
  advance(3_600_000);
  await act({ read: true });
  expect(await hooks(1)).toMatchObject([{ type: "new-message", data: { text: "a", dateRead: expect.any(Number) } }]);
  expect(await query()).toMatchObject([{}, { error: 0 }, { error: 22 }, { text: "missed" }]);
});

test("tapbacks, links, groups and the operator's sends are rows of their own", async () => {
  const { act, query, hello, seen } = await startTestLine();
  for (const reaction of ["👍", "", "🎉"]) await act({ reaction, message: 1 });
  await act({ text: "see https://example.com/a", link_preview: true });
  await act({ text: "all", group: true });
  await act({ text: "mine", from_operator: true });
  expect((await query({ with: ["chat", "attachment"] })).slice(1)).toMatchObject([
    { associatedMessageType: "like", associatedMessageGuid: `p:0/${hello.vendor_id}`, text: "Liked “Hello”" },
    { associatedMessageType: "-like" },
    { associatedMessageType: "2006", text: "Reacted 🎉 to “Hello”" },
    { text: "see", balloonBundleId: null },
    { text: "https://example.com/a", balloonBundleId: expect.any(String), attachments: [{ hideAttachment: true }] },
    { handle: { address: ADA }, chats: [{ style: 43, guid: expect.stringContaining(";+;") }] },
    { isFromMe: true },
  ]);
  expect(texts((await seen("group")).data)).toEqual(["all"]);
});

test("a known webhook keeps its events, and an unknown event is refused", async () => {
  const { api } = await startTestLine();
  const [known] = (await api("GET", "webhook")).data;
  expect((await api("POST", "webhook", { url: known.url, events: ["new-message"] })).data).toEqual(known);
  expect((await api("POST", "webhook", { url: known.url, events: ["nope"] })).status).toBe(400);
  await api("DELETE", `webhook/${known.id}`);
  expect((await api("GET", "webhook")).data).toEqual([]);
});

test("lines, rows, chats and files outlive two restarts", async () => {
  const dataDir = temporaryDataDir();
  const { act, query, seen, stop, port } = await startTestLine({}, { dataDir, port: await freePort() });
  const { file } = await act({ document: true });
  const state = async () => [await query({ with: ["chat", "attachment"] }), (await seen()).data];
  const before = await state();
  await stop();
  await (await startTestSimulator({ dataDir, port })).stop();
  await startTestSimulator({ dataDir, port });
  expect(await state()).toEqual(before);
  expect(Buffer.from(await (await fetch(file.url)).arrayBuffer())).toEqual(SAMPLES.document.bytes);
});
