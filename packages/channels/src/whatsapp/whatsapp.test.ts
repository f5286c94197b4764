import { once } from "node:events";
import { createServer } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { numberCredentials } from "./credentials.ts";
import { createWhatsApp } from "./whatsapp.ts";

const TOKEN = "EAAtoken0123456789";
const credentials = numberCredentials({
  phone_number_id: "200",
  business_account_id: "100",
  access_token: TOKEN,
  app_secret: "0123456789abcdef",
});
const { signal } = new AbortController();
const NUMBER = { display_phone_number: "+1 555-555-0199", quality_rating: "YELLOW" };
const TEXT = { part: { method: "text", fields: { body: "Hi" } } };

/** The channel, talking to a Graph API that gives `answer(url)`: a status and a body. */
async function channelFor(answer) {
  const server = createServer((request, response) => {
    const [status, body] = answer(new URL(request.url, "http://graph"));
    response.writeHead(status).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const channel = createWhatsApp({ apiRoot: `http://127.0.0.1:${server.address().port}` });
  onTestFinished(() => channel.close().then(() => void server.close()));
  return channel;
}

function checkUpWith(secondPage) {
  const first = {
    data: [{ id: "1", name: "a", language: "en", status: "APPROVED" }],
    paging: { next: "…", cursors: { after: "A" } },
  };
  const answer = ({ pathname, searchParams }) =>
    pathname === "/200" ? [200, NUMBER] : searchParams.get("after") === "A" ? secondPage : [200, first];
  return channelFor(answer).then(({ checkUp }) => checkUp.ask(credentials, signal));
}

it("lists templates over several pages", async () => {
  const { news } = await checkUpWith([200, { data: [{ id: "2", name: "b", language: "en", status: "PAUSED" }] }]);
  expect(news[1].templates).toMatchObject([
    { vendorId: "1", status: "approved" },
    { vendorId: "2", status: "paused" },
  ]);
});

it("gives the rating alone when a page of templates is refused", async () => {
  expect(await checkUpWith([403, { error: { code: 200 } }])).toEqual({
    kind: "findings",
    news: [{ kind: "state", state: { quality_rating: "yellow" } }],
  });
});

it.each([
  [400, 131056, { kind: "unavailable" }],
  [500, 131016, { kind: "unavailable" }],
  [400, 80008, { kind: "unavailable" }],
  [503, 133004, { kind: "unavailable" }],
  [500, 3, { kind: "unauthorized", reason: "permission_missing" }],
  [400, 33, { kind: "unauthorized", reason: "number_not_found" }],
  [500, 131045, { kind: "unauthorized", reason: "number_unregistered" }],
  [403, 130497, { kind: "refused", refusal: { channel_code: "contact_unreachable" } }],
  [400, "", { kind: "refused" }],
  [502, undefined, { kind: "unknown" }],
  [401, 0, { kind: "unauthorized", reason: "token_refused" }],
  [400, 131042, { kind: "unauthorized", reason: "billing_problem" }],
  [404, 132001, { kind: "refused", refusal: { channel_code: "template_not_approved" } }],
  [400, 100, { kind: "refused", refusal: { channel_code: "channel_refused" } }],
])("reads HTTP %i with code %s, and passes on no token", async (status, code, expected) => {
  const channel = await channelFor(() => [status, { error: { code, message: `About ${TOKEN}` } }]);
  const outcome = await channel.send({ credentials, recipient: "US.1" }, TEXT, signal);
  expect(outcome).toMatchObject(expected);
  expect(JSON.stringify(outcome)).not.toContain(TOKEN);
});

it("writes nothing once the gate may not", async () => {
  let calls = 0;
  const channel = await channelFor(() => [200, { messages: [{ id: `wamid.${++calls}` }] }]);
  const outcome = await channel.send({ credentials, recipient: "US.1", mayWrite: () => false }, TEXT, signal);
  expect([outcome.kind, calls]).toEqual(["unavailable", 0]);
});

it("keeps every digit of a template's id", async () => {
  const channel = await channelFor(() => [200, {}]);
  const value = '{"event":"APPROVED","message_template_id":24000000000000001}';
  const entry = `{"id":"100","changes":[{"field":"message_template_status_update","value":${value}}]}`;
  const pieces = channel.hooks.split(Buffer.from(`{"object":"whatsapp_business_account","entry":[${entry}]}`));
  const poll = { cursor: null, waitSeconds: 0, now: 0, pushed: pieces.map(({ payload }) => payload) };
  expect(channel.source.read(credentials, poll.pushed, poll.now).news).toEqual([
    { kind: "template", vendorId: "24000000000000001", status: "approved" },
  ]);
});
