import { expect, test } from "vitest";
import { post, toolCall } from "../mcp/support.ts";
import { useCluster } from "../support/cluster.ts";
import { subscribe } from "../support/receiver.ts";

const cluster = useCluster();

const PAIRS = '{"constructor":"a","__proto__":"b","prototype":"c","toString":"d","toJSON":"e","then":"f"}';
const metadata = JSON.parse(PAIRS);
// As text, since matchers treat these keys specially too.
const UNCHANGED = `"metadata":${PAIRS}`;

test("keys that mean something to JavaScript come back unchanged, by every way in and out", async () => {
  const { app, conversation, sender, contact } = await cluster.liveChat();
  const hook = await subscribe(app, () => 200, { events: ["message.sent"] });
  const stream = await app.stream();
  const path = `/v1/conversations/${conversation}`;
  const send = { content: { type: "text", text: "Hi" }, metadata };

  const sent = await app.post(`${path}/messages`, send);
  const streamed = await app.post(`${path}/messages/stream?${new URLSearchParams({ metadata: PAIRS })}`, "Hi");
  stream.send({ type: "send", ref: "1", conversation, ...send });
  const tool = await post(
    cluster.url,
    app.key,
    toolCall("send_message", { sender: sender.id, to: { contact }, ...send }),
  );
  const answers = [sent.text, streamed.text, JSON.stringify(await stream.answer("1")), await tool.text()];
  for (const answer of answers) expect(answer).toContain(UNCHANGED);

  for (const _ of answers) expect((await hook.next()).raw).toContain(UNCHANGED);
  expect((await app.get(`${path}/messages`)).text.split(UNCHANGED)).toHaveLength(5);
  expect((await app.get("/v1/events?type=message.sent")).text.split(UNCHANGED)).toHaveLength(5);
  expect((await app.patch(path, { metadata })).text).toContain(UNCHANGED);
  expect((await app.get(path)).text).toContain(UNCHANGED);
});

test("their values are checked like any other, and reach no prototype", async () => {
  const { app, conversation } = await cluster.chat();
  for (const key of ["__proto__", "constructor", "prototype"]) {
    const { body } = await app.patch(`/v1/conversations/${conversation}`, `{"metadata":{"${key}":{"polluted":"yes"}}}`);
    expect(body.error).toMatchObject({ type: "invalid_request", param: `metadata.${key}` });
  }
  expect("polluted" in {}).toBe(false);
});
