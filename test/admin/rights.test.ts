import { ClientFrame } from "@switchboard/shared/contract/frames";
import { describe, expect, test } from "vitest";
import { ADMIN_ROUTES } from "../../apps/api/src/admin/routes.ts";
import { ROUTES } from "../../apps/api/src/routes.ts";
import { connect } from "../mcp/support.ts";
import { useCluster } from "../support/cluster.ts";
import { ownerWithApp } from "../support/owner.ts";
import { signIn } from "../support/sign-in.ts";
import { forbidden, NOT_FOUND, unusedId } from "../support/spec.ts";
import { keyWith, member } from "../support/team.ts";

// The right results are written out here, apart from what the routes declare. A route, frame or tool that is missing fails.
const SCOPES = ["read", "send", "staff", "manage"];
const OPEN = ["createSandboxKey", "createDeviceAuthorization", "pollDeviceToken"];
const SENDS = "sendMessage startConversation streamMessage showTyping".split(" ");
const TURNS = "claimTurns answerTurn extendTurn releaseTurn getTurn ackWebhookDelivery".split(" ");
const CHANGES = ["editMessage", "unsendMessage"];
const WRITES = {
  read: [],
  send: [
    ...SENDS,
    ...TURNS,
    ...CHANGES,
    "markRead",
    "uploadFile",
    "updateMessageMetadata",
    "updateConversation",
    "updateContact",
  ],
  staff: CHANGES,
  manage:
    `updateApp connectSender updateSender disconnectSender updateContact eraseContact createInvite deleteFile replayEvent createTemplate
  createBroadcast cancelBroadcast createWebhookEndpoint updateWebhookEndpoint deleteWebhookEndpoint rotateWebhookSecret
  retryWebhookDelivery skipWebhookDelivery`.split(/\s+/),
};
const OF_STAFF =
  `listConversations getConversation updateConversation listParticipants listMessages traceConversation getCapabilities getMessage
  listScheduledMessages downloadFile uploadFile getSender getContact markRead editMessage unsendMessage`.split(/\s+/);
const TOOLS = {
  read: "whoami capabilities sandbox_join wait_for_event list_events get_webhook_deliveries list_conversations get_conversation_messages",
  send: "next_turn answer_turn send_test_message send_message reply react typing",
  staff: "",
  manage: "replay_event",
};

const cluster = useCluster();
const keyed = ROUTES.filter((route) => route.keyed);
const isRefused = ({ body }) => body?.error?.channel_code === "scope_missing";
const sorted = (names) => [...new Set(names)].sort();

async function passing(client, prefix = "") {
  const passed = [];
  for (const { method, path, name } of keyed) {
    const body = method === "GET" ? undefined : name === "streamMessage" ? "Text" : { unknown: true };
    const answer = await client.request(method, prefix + path.replace("{id}", "none"), body);
    if (!isRefused(answer)) passed.push(name);
  }
  return sorted(passed);
}

test("only these routes need no key", () => {
  expect(ROUTES.filter((route) => !route.keyed).map(({ name }) => name)).toEqual(OPEN);
});

describe.each(SCOPES)("a key with only %s", (scope) => {
  test("passes its routes and no other", async () => {
    const key = await keyWith(cluster, (await cluster.operatorApp()).id, [scope]);
    const gets = scope === "read" ? keyed.filter(({ method }) => method === "GET").map(({ name }) => name) : [];
    expect(await passing(key)).toEqual(sorted([...gets, ...WRITES[scope]]));
  });

  test.each([true, false])("passes its tools and no other (live: %s)", async (livemode) => {
    const app = await cluster.operatorApp();
    const { tools } = await connect(cluster.url, (livemode ? app.live : app.test).key);
    const { client } = await connect(cluster.url, (await keyWith(cluster, app.id, [scope], livemode)).key);
    for (const { name, inputSchema } of tools) {
      const args = Object.fromEntries((inputSchema.required ?? []).map((field) => [field, "none"]));
      const more = {
        ...("wait" in inputSchema.properties && { wait: 0 }),
        ...("conversation" in inputSchema.properties && { conversation: "none" }),
      };
      const { structuredContent: body } = await client.callTool({ name, arguments: { ...args, ...more } });
      expect([name, !isRefused({ body })]).toEqual([
        name,
        name === "explain_error" || TOOLS[scope].split(" ").includes(name),
      ]);
    }
  });

  test("gets events only with read, and its frames are judged as sends", async () => {
    const { id } = await cluster.operatorApp();
    if (scope !== "read") expect((await (await (await keyWith(cluster, id, [scope])).stream()).closed).code).toBe(4403);
    const stream = await (await keyWith(cluster, id, ["read", scope])).stream();
    const frames = {
      send: { conversation: unusedId("conv") },
      start: { sender: unusedId("snd"), to: { address: "1" } },
    };
    expect(sorted([...Object.keys(frames), "ping"])).toEqual(
      sorted(ClientFrame.options.map(({ entries }) => entries.type.literal)),
    );
    for (const [type, to] of Object.entries(frames)) {
      for (const [author, needed] of [
        ["agent", "send"],
        ["human", "staff"],
      ]) {
        stream.send({ type, ref: type + author, content: "Hi", author, ...to });
        expect(isRefused({ body: await stream.answer(type + author) })).toBe(scope !== needed);
      }
    }
  });
});

test.each(["owner", "developer", "staff"])("the role %s passes its routes and no other", async (role) => {
  const owner = await ownerWithApp(cluster);
  const [person, stranger] = [await member(cluster, owner, role), await signIn(cluster)];
  expect(await passing(person, `${owner.path}/live`)).toEqual(
    sorted(role === "staff" ? OF_STAFF : keyed.map(({ name }) => name)),
  );

  // Deleting the app comes last.
  for (const { route } of ADMIN_ROUTES.filter(({ route }) => route.includes(" /apps/{app}")).sort(
    (a, b) => b.route.length - a.route.length,
  )) {
    const [method, path] = route
      .replace("{app}", owner.id)
      .replace("{mode}", "live")
      .replace("{id}", "none")
      .split(" ");
    const isForOwners = method !== "GET" && !path.includes("/keys");
    const isForStaff = route === "GET /apps/{app}" || /inbox|search|queue/.test(path);
    expect(await stranger.request(method, path)).toMatchObject(NOT_FOUND);
    expect([route, isRefused(await person.request(method, path))]).toEqual([
      route,
      role === "staff" ? !isForStaff : role === "developer" && isForOwners,
    ]);
  }
});

test("only staff write as a person and hand back, and nobody changes the other's messages", async () => {
  const { owner, conversation } = await cluster.liveChat();
  const [agent, desk] = [await keyWith(cluster, owner.id, ["send"]), await keyWith(cluster, owner.id, ["staff"])];
  const path = `/v1/conversations/${conversation}`;
  const missing = forbidden("scope_missing");
  const { body: agents } = await agent.send(conversation, "From the agent", {}, { "idempotency-key": "one" });
  expect(await desk.send(conversation, "From the agent", {}, { "idempotency-key": "one" })).toMatchObject(missing);
  for (const fields of [{ author: "human" }, { then_control: "agent" }]) {
    expect(await agent.send(conversation, "No", fields)).toMatchObject(missing);
    expect(await agent.post(`${path}/messages/stream?${new URLSearchParams(fields)}`, "No")).toMatchObject(missing);
    expect(await agent.post("/v1/turns/none/answer", { reply: "No", ...fields })).toMatchObject(missing);
    expect(await agent.post("/v1/webhook_deliveries/none/ack", { reply: "No", ...fields })).toMatchObject(missing);
  }
  expect(await desk.patch(path, { control: "human" })).toMatchObject(missing);
  expect((await agent.patch(path, { control: "human" })).status).toBe(200);
  const { body: staffs } = await desk.send(conversation, "From Sam", { author: "human", author_name: "Sam" });
  expect((await owner.live.outcome(staffs.id)).author_name).toBe("Sam");
  expect(await agent.delete(`/v1/messages/${staffs.id}`)).toMatchObject(missing);
  expect(await desk.patch(`/v1/messages/${agents.id}`, { content: "Changed" })).toMatchObject(missing);
  expect(await agent.patch(path, { control: "agent" })).toMatchObject(missing);
  expect((await desk.patch(path, { control: "agent" })).status).toBe(200);
});
