import { expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { connect, delivery, eventually, heard, push, pushMessages, WHATSAPP_ON, written } from "./whatsapp-helpers.ts";

const cluster = useCluster(WHATSAPP_ON);

const BODY = { text: "Your order {{1}} is ready." };
const READY = { type: "template", name: "ready", language: "en_US", parameters: { body: ["A1"] } };

const submit = ({ app, sender }, components = [BODY]) =>
  app.post("/v1/templates", { sender: sender.id, name: "ready", language: "en_US", category: "utility", components });

const start = ({ app, sender }, address, content = READY) =>
  app.post("/v1/messages", { sender: sender.id, to: { address }, content });

/** Has Meta decide, and gives the template as the event shows it. */
async function decide({ app, number }, event, reason = undefined) {
  const after = await app.lastEventId();
  await cluster.simulate("POST", `/numbers/${number.id}/templates/ready`, { event, reason });
  return (await app.nextEvent("template.status_changed", undefined, after)).data.template;
}

async function approved(components = undefined) {
  const live = await cluster.numberApp();
  await submit(live, components);
  await decide(live, "APPROVED");
  return live;
}

it("follows a template through every status, and sends it only while it is approved", async () => {
  const live = await cluster.numberApp();
  expect((await submit(live)).body.status).toBe("pending");
  expect((await start(live, "+15555550100")).body.error.channel_code).toBe("template_not_approved");
  expect(await decide(live, "REJECTED", "INVALID_FORMAT")).toMatchObject({
    status: "rejected",
    rejection_reason: "INVALID_FORMAT",
  });
  for (const [event, status] of [
    ["APPROVED", "approved"],
    ["PAUSED", "paused"],
    ["REINSTATED", "approved"],
    ["DISABLED", "disabled"],
  ]) {
    const template = await decide(live, event);
    expect([template.status, template.rejection_reason]).toEqual([status, undefined]);
    expect((await start(live, "+15555550100")).status).toBe(status === "approved" ? 202 : 422);
  }
});

it("refuses a duplicate or malformed template, naming the field", async () => {
  const live = await cluster.numberApp();
  const refusal = async (components) => {
    const { status, body } = await submit(live, components);
    return [status, body.error?.param];
  };
  expect(await refusal([{ type: "header", text: "Hi" }])).toEqual([400, "components"]);
  expect(await refusal([{ text: "{{1}}" }])).toEqual([400, "components"]);
  expect(await refusal([{ ...BODY, buttons: [{ text: "x".repeat(26) }] }])).toEqual([
    400,
    "components.0.buttons.0.text",
  ]);
  await submit(live);
  expect(await refusal([BODY])).toEqual([400, "name"]);
});

it("checks a template's values before accepting the send", async () => {
  const live = await approved();
  for (const [body, param] of [
    [[], "content.parameters.body"],
    [["A1", "B2"], "content.parameters.body"],
    [["A\n1"], "content.parameters.body.0"],
  ]) {
    const answer = await start(live, "+15555550100", { ...READY, parameters: { body } });
    expect([answer.status, answer.body.error.param]).toEqual([400, param]);
  }
});

it("starts by phone with a template only, and takes the answer under a user id as the same conversation", async () => {
  const live = await approved();
  expect((await start(live, "+15555550100", "Hello")).body.error.type).toBe("outside_window");
  const { body: message } = await start(live, "+1 (555) 555-0100");
  expect((await live.person("+15555550100").next()).text).toBe("Your order A1 is ready.");
  await pushMessages(live, written("Thanks", { from_user_id: "US.111" }));
  const { conversation } = await heard(live.app, "Thanks");
  expect(conversation.id).toBe(message.conversation);
  expect((await live.app.get(`/v1/contacts/${conversation.contact}`)).body.address).toEqual({
    phone: "+15555550100",
    user_id: "US.111",
  });
  expect((await start(live, "+15555550100", "Welcome")).body.conversation).toBe(conversation.id);
});

it("fills named variables and a link, and brings a quick reply back as button_reply", async () => {
  const buttons = [{ text: "Thanks" }, { text: "Stop" }];
  const live = await approved([
    { type: "header", text: "For {{name}}" },
    { text: "Order {{order}} is in.", buttons },
  ]);
  const person = live.person("+15555550100");
  const parameters = { header: ["Ada"], body: ["A1"], buttons: ["thanks"] };
  const { body: message } = await start(live, person.address, { ...READY, parameters });
  expect((await person.next()).text).toBe("For Ada\n\nOrder A1 is in.");
  await live.app.outcome(message.id);
  await person.act({ tap: "Thanks" });
  expect((await live.app.nextEvent("message.received")).data.message.content).toEqual({
    type: "button_reply",
    button_id: "thanks",
    label: "Thanks",
    message: message.id,
  });

  const linked = await approved([{ ...BODY, buttons: [...buttons, { text: "Track", url: "https://b.co/{{1}}" }] }]);
  await start(linked, person.address, { ...READY, parameters: { body: ["A1"], buttons: ["a1"] } });
  expect((await linked.person(person.address).next()).buttons.at(-1).url).toBe("https://b.co/a1");
});

it("finds the templates that were made in Meta's console", async () => {
  const live = await cluster.numberApp();
  const { business_account_id, access_token } = live.number;
  for (let index = 0; index < 3; index++) {
    await fetch(`${cluster.simulator.url}/graph/v25.0/${business_account_id}/message_templates`, {
      method: "POST",
      headers: { authorization: `Bearer ${access_token}`, "content-type": "application/json" },
      body: JSON.stringify({
        name: `made_${index}`,
        language: "en",
        category: "MARKETING",
        components: [{ type: "BODY", text: "Hi" }],
      }),
    });
  }
  await push(live, delivery(live.number, {}, "message_template_quality_update"));
  await eventually(async () => (await live.app.get("/v1/templates")).body.data).toMatchObject(
    Array(3).fill({ category: "marketing", status: "pending", components: [{ type: "body", text: "Hi" }] }),
  );
});

it("throttles starts when the quality falls, while replies still go", async () => {
  const live = await approved();
  const person = live.person();
  await person.say("Hello");
  const { conversation } = await heard(live.app, "Hello");
  await cluster.simulate("PATCH", `/numbers/${live.number.id}`, { quality_rating: "RED" });
  await push(live, delivery(live.number, { event: "FLAGGED" }, "phone_number_quality_update"));
  const { data } = await live.app.nextEvent("sender.status_changed");
  expect(data).toMatchObject({ previous_status: "active", sender: { status: "throttled", quality_rating: "red" } });
  expect((await start(live, "+15555550177")).body.error.type).toBe("sender_throttled");
  await live.app.send(conversation.id, "Still here");
  expect((await person.next()).text).toBe("Still here");
});

it("flags the sender when its account is disabled", async () => {
  const { app, number } = await cluster.numberApp();
  await cluster.simulate("PATCH", `/numbers/${number.id}`, { ban_state: "DISABLE" });
  expect((await app.nextEvent("sender.status_changed")).data.sender.status).toBe("flagged");
});

it("stays restored, and hears its backlog, when more failures came while it was flagged", async () => {
  const live = await cluster.numberApp();
  const locked = (id) => delivery(live.number, { statuses: [{ id, status: "failed", errors: [{ code: 131031 }] }] });
  const status = async () => (await live.app.get(`/v1/senders/${live.sender.id}`)).body.status;
  await push(live, locked("wamid.1"));
  await eventually(status).toBe("flagged");
  // Its poller has let go, so what comes now waits.
  await eventually(
    () => cluster.sql`select from feeds where sender_id = ${live.sender.id} and token is null`,
  ).toHaveLength(1);
  await push(live, locked("wamid.2"));
  await pushMessages(live, written("meanwhile"));

  await connect(live.app, live.number);
  await heard(live.app, "meanwhile");
  expect(await status()).toBe("active");
  await push(live, locked("wamid.3"));
  await eventually(status).toBe("flagged");
});

it("reports a fall in quality that connecting again is the first to see", async () => {
  const { app, number } = await cluster.numberApp();
  await cluster.simulate("PATCH", `/numbers/${number.id}`, { quality_rating: "RED" });
  await connect(app, number);
  const { data } = await app.nextEvent("sender.status_changed");
  expect(data).toMatchObject({ reason: "quality_dropped", sender: { status: "throttled", quality_rating: "red" } });
});
