import { expect, test } from "vitest";
import { ClientFrame } from "./frames.ts";
import { newId } from "./ids.ts";
import { EditOrMove, Send, sendsOfReply, WebhookReply } from "./send.ts";
import { validate } from "./validate.ts";

const send_at = "2027-03-01T08:00:00.000Z";

test("an id is read without the white space that was copied along", () => {
  const id = newId("msg");
  expect(validate(Send, { content: "Hi", reply_to: ` ${id}\r\n` }).reply_to).toBe(id);
  expect(() => validate(Send, { content: "Hi", reply_to: id.replace("_", "_ ") })).toThrow("must be an id");
});

test("null stands for a field that an edit, a move or a ping leaves out", () => {
  expect(validate(EditOrMove, { content: "Hi", send_at: null }).content).toEqual({ type: "text", text: "Hi" });
  expect(validate(EditOrMove, { content: null, fallback: null, send_at }).send_at).toBe(send_at);
  expect(() => validate(EditOrMove, { content: "Hi", send_at })).toThrow("`content` needs a request of its own");
  expect(validate(ClientFrame, { type: "ping", ref: null }).ref).toBeUndefined();
});

test("on_unknown beside a webhook's reply covers every piece", () => {
  const sends = sendsOfReply(validate(WebhookReply, { reply: ["a", "b"], on_unknown: "resend" }), () => newId("msg"));
  expect(sends.map((send) => send.on_unknown)).toEqual(["resend", "resend"]);
});
