import { expect, test } from "vitest";
import { JPEG, OPUS } from "../files/sample-bytes.ts";
import { startNumberChat } from "../testing/number.ts";

const DAY = 86_400_000;
const text = (body) => ({ type: "text", text: { body } });
const buttons = (...titles) => ({
  type: "interactive",
  interactive: {
    type: "button",
    body: { text: "Pick" },
    action: { buttons: titles.map((title, id) => ({ type: "reply", reply: { id: `b${id}`, title } })) },
  },
});
const list = (count) => {
  const rows = Array.from({ length: count }, (_, id) => ({ id: `r${id}`, title: `Row ${id}` }));
  return {
    type: "interactive",
    interactive: { type: "list", body: { text: "Pick" }, action: { button: "Open", sections: [{ rows }] } },
  };
};

test("a token reaches only its own account", async () => {
  const { graph, number, simulator, script } = await startNumberChat();
  const other = (await simulator.script("POST", "/numbers")).body;
  await script("PATCH", "", { quality_rating: "RED" });
  expect(await graph("GET", `${number.id}?fields=quality_rating`)).toEqual({
    http: 200,
    id: number.id,
    quality_rating: "RED",
  });
  expect(await graph("GET", other.id)).toMatchObject({ http: 400, error: { code: 100 } });
  await script("PATCH", "", { access_token: "renewed" });
  expect(await graph("GET", number.id)).toMatchObject({ http: 401, error: { code: 190 } });
});

test("a text is shown formatted, and its statuses echo the callback data", async () => {
  const { send, chat, callback, hello, act } = await startNumberChat();
  const { messages } = await send({
    ...text("*Hi*"),
    context: { message_id: hello.vendor_id },
    biz_opaque_callback_data: "m1",
  });
  await act({ read: true });
  for (const status of ["sent", "delivered", "read"]) {
    expect((await callback.next()).statuses).toMatchObject([
      { id: messages[0].id, status, biz_opaque_callback_data: "m1" },
    ]);
  }
  expect((await chat()).data[1]).toMatchObject({
    text: "Hi",
    raw: "*Hi*",
    entities: [{ type: "bold" }],
    reply_to: 1,
    status: "read",
  });
});

test("what is over a limit is refused", async () => {
  const { send, chat } = await startNumberChat();
  for (const body of [
    text("x".repeat(4097)),
    buttons("a", "b", "c", "d"),
    buttons("a", "a"),
    buttons("x".repeat(21)),
    list(11),
  ]) {
    expect(await send(body)).toMatchObject({ http: 400, error: { code: 131009 } });
  }
  expect((await send({ type: "audio", audio: { id: "1", caption: "no" } })).error.error_data.details).toContain(
    "caption",
  );
  expect((await chat()).data).toHaveLength(1);
});

test("taps come back in the shape of what was tapped", async () => {
  const { send, act, callback } = await startNumberChat({ auto_statuses: false });
  const { messages } = await send(buttons("Yes", "No"));
  await send(list(10));
  await act({ tap: "No" });
  await act({ tap: "Row 9" });
  expect((await callback.next()).messages[0]).toMatchObject({
    context: { id: messages[0].id },
    interactive: { button_reply: { id: "b1", title: "No" } },
  });
  expect((await callback.next()).messages[0].interactive.list_reply.id).toBe("r9");
});

test("outside the window a send is answered 200, then fails with no contacts", async () => {
  const { send, advance, callback, chat } = await startNumberChat();
  advance(DAY);
  expect((await send(text("late"))).http).toBe(200);
  const value = await callback.next();
  expect(value.statuses).toMatchObject([{ status: "failed", errors: [{ code: 131047 }] }]);
  expect(value.contacts).toBeUndefined();
  expect((await chat()).data).toHaveLength(1);
});

test("statuses can come out of order and before the answer", async () => {
  const status_order = ["read", "sent", "delivered"];
  const { send, callback, chat } = await startNumberChat({ status_order, early_statuses: true });
  await send(text("hi"));
  expect(callback.bodies.slice(1).map((body) => /"status":"(\w+)"/.exec(body)[1])).toEqual(status_order);
  expect((await chat()).data[1].status).toBe("read");
});

test("throttling is HTTP 400", async () => {
  const { send, simulator, number, advance } = await startNumberChat({ rate_limits: true, auto_statuses: false });
  await simulator.script("POST", "/faults", { number: number.id, method: "messages", mode: "fail", code: 130429 });
  expect(await send(text("hi"))).toMatchObject({
    http: 400,
    error: { code: 130429, message: "(#130429) Rate limit hit" },
  });
  for (let count = 0; count < 45; count++) expect((await send(text("hi"))).http).toBe(200);
  expect(await send(text("hi"))).toMatchObject({ http: 400, error: { code: 131056 } });
  advance(6_000);
  expect((await send(text("hi"))).http).toBe(200);
});

test("a person with no phone is reached only by their current id, in recipient", async () => {
  const { send, act, chat, callback } = await startNumberChat({ auto_statuses: false });
  await act({ text: "hi" }, "US.111");
  const { contacts, messages } = await callback.next();
  expect([contacts[0].wa_id, messages[0].from, messages[0].from_user_id]).toEqual([undefined, undefined, "US.111"]);
  expect((await send({ ...text("vanishes"), to: "US.111" })).http).toBe(200);
  await act({ new_user_id: "US.222" }, "US.111");
  expect((await callback.next()).messages[0].system).toMatchObject({ previous_user_id: "US.111", user_id: "US.222" });
  for (const recipient of ["US.111", "US.222"]) await send({ ...text(recipient), to: undefined, recipient });
  expect((await chat("US.111")).data.map(({ text }) => text)).toEqual(["hi", "US.222"]);
});

test.each([
  ["+5511987654321", "551187654321"],
  ["+525512345678", "5215512345678"],
])("%s has the wa_id %s, and either reaches the person", async (phone, wa_id) => {
  const { send, act, chat } = await startNumberChat();
  await act({ text: "oi" }, phone);
  expect((await send({ ...text("a"), to: phone })).contacts).toEqual([{ input: phone, wa_id }]);
  await send({ ...text("b"), to: `+${wa_id}` });
  expect((await chat(phone)).data).toHaveLength(3);
});

test("reactions, read marks and typing show on the phone", async () => {
  const { send, chat, hello, advance } = await startNumberChat();
  await send({ type: "reaction", reaction: { message_id: hello.vendor_id, emoji: "❤️" } });
  await send({ status: "read", message_id: hello.vendor_id, typing_indicator: { type: "text" } });
  expect(await chat()).toMatchObject({ typing: true, data: [{ status: "read", reactions: { bot: "❤️" } }] });
  advance(25_000);
  expect((await chat()).typing).toBe(false);
  expect((await send({ status: "read", message_id: "wamid.none" })).error.code).toBe(100);
});

test("uploads are checked by type and size, and their bytes only after the answer", async () => {
  const { send, upload, chat, callback } = await startNumberChat();
  expect((await upload(JPEG, "image/gif")).error.code).toBe(100);
  expect((await upload(Buffer.alloc(101 * 1024), "image/webp")).error.code).toBe(131053);
  await send({ type: "image", image: { id: (await upload(OPUS, "image/png")).id } });
  expect((await callback.next()).statuses[0].errors[0].code).toBe(131053);
  expect((await upload(OPUS, "audio/ogg")).error.code).toBe(131053);
  await send({ type: "audio", audio: { id: (await upload(OPUS, "audio/ogg; codecs=opus")).id, voice: true } });
  const { file } = (await chat()).data[1];
  expect(file.kind).toBe("voice");
  expect(Buffer.from(await (await fetch(file.url)).arrayBuffer())).toEqual(OPUS);
});

test("a download needs the token and a fresh URL", async () => {
  const { act, callback, graph, authorization, advance } = await startNumberChat();
  await act({ photo: true, caption: "look" });
  const { image } = (await callback.next()).messages[0];
  expect((await fetch(image.url)).status).toBe(401);
  advance(300_000);
  expect((await fetch(image.url, { headers: { authorization } })).status).toBe(404);
  const response = await fetch((await graph("GET", image.id)).url, { headers: { authorization } });
  expect(Buffer.from(await response.arrayBuffer())).toEqual(JPEG);
  advance(7 * DAY);
  expect((await graph("GET", image.id)).error.code).toBe(100);
});
