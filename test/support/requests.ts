import { subscribe } from "./receiver.ts";

/** An app that has one of everything in one mode. */
export async function furnishedApp(cluster, mode, existing = undefined) {
  const owner = existing ?? (await cluster.operatorApp());
  const app = owner[mode];
  const hook = await subscribe(app, () => 500);
  const bot = await cluster.newBot();
  if (mode === "live") await app.post("/v1/senders", { channel: "telegram", bot_token: bot.token });
  const person = mode === "live" ? cluster.person(bot.username) : (await cluster.join(app)).person;
  const words = `A private matter of ${person.id}`;
  await person.say(words);
  const { id: event, conversation, data } = await app.nextEvent("message.received");
  const { headers } = await hook.next();
  const ids = {
    app: owner.id,
    event,
    conversation: conversation.id,
    sender: conversation.sender,
    contact: conversation.contact,
    message: data.message.id,
    endpoint: hook.endpoint.id,
    delivery: headers["service-delivery"],
    // No channel has templates, so there is no real one to ask for.
    template: `tpl_${"0".repeat(26)}`,
    address: String(person.id),
    words,
    url: hook.url,
    botToken: bot.token,
  };
  return { app, owner, ids };
}

/**
 * Valid requests for every operation, by its id. Between them they use each place where it takes an id.
 * `it` has the ids of what a request is about, and `own` those of the caller.
 */
export function requestsFor(it, own = it) {
  const paged = (id, more = {}) => [{}, ...Object.entries({ after: id, before: id, ...more }).map(asQuery)];
  const asQuery = ([name, value]) => ({ query: { [name]: value } });
  const send = { content: { type: "text", text: "Hi", format: "plain" }, fallback: "auto", metadata: { a: "b" } };
  const template = { name: "hello", language: "en", category: "utility" };
  const endpoint = { url: own.url, events: ["message.failed"], description: "Mine" };
  return {
    createSandboxKey: [{ body: { name: "Mine" } }],
    getApp: [{}],
    updateApp: [{ body: { name: "Renamed", settings: { auto_read: true } } }],
    listSenders: paged(it.sender),
    getSender: [{ id: it.sender }],
    connectSender: [{ body: { channel: "telegram", bot_token: own.botToken } }],
    disconnectSender: [{ id: it.sender }],
    listConversations: paged(it.conversation, { sender: it.sender, contact: it.contact }),
    getConversation: [{ id: it.conversation }],
    updateConversation: [{ id: it.conversation, body: { metadata: { a: "b" }, opted_in: false } }],
    getCapabilities: [{ query: { conversation: it.conversation } }],
    sendMessage: [
      { id: it.conversation, body: send },
      {
        id: own.conversation,
        body: { content: { type: "template", name: "a", language: "en" }, reply_to: it.message },
      },
    ],
    startConversation: [
      { body: { sender: it.sender, to: { address: it.address }, ...send } },
      { body: { sender: own.sender, to: { contact: it.contact }, ...send } },
      { body: { sender: own.sender, to: { contact: own.contact }, content: "Hi", reply_to: it.message } },
    ],
    listMessages: [
      { id: it.conversation },
      { id: own.conversation, query: { after: it.message } },
      { id: own.conversation, query: { before: it.message } },
    ],
    getMessage: [{ id: it.message }],
    listContacts: paged(it.contact, { address: it.address }),
    getContact: [{ id: it.contact }],
    eraseContact: [{ id: it.contact }],
    listEvents: paged(it.event, { conversation: it.conversation }),
    getEvent: [{ id: it.event }],
    replayEvent: [
      { id: it.event, body: { webhook_endpoint: own.endpoint } },
      { id: own.event, body: { webhook_endpoint: it.endpoint } },
    ],
    openStream: [{ query: { after: it.event } }],
    createWebhookEndpoint: [{ body: endpoint }],
    listWebhookEndpoints: paged(it.endpoint),
    getWebhookEndpoint: [{ id: it.endpoint }],
    updateWebhookEndpoint: [{ id: it.endpoint, body: { ...endpoint, status: "disabled" } }],
    deleteWebhookEndpoint: [{ id: it.endpoint }],
    rotateWebhookSecret: [{ id: it.endpoint, body: { overlap_seconds: 60 } }],
    listWebhookDeliveries: paged(it.delivery, { webhook_endpoint: it.endpoint, event: it.event }),
    getWebhookDelivery: [{ id: it.delivery }],
    retryWebhookDelivery: [{ id: it.delivery, body: {} }],
    skipWebhookDelivery: [{ id: it.delivery, body: {} }],
    createTemplate: [{ body: { ...template, sender: it.sender, components: [{ buttons: [{ text: "Go" }] }] } }],
    listTemplates: paged(it.template),
    getTemplate: [{ id: it.template }],
    checkHealth: [{}],
    checkReadiness: [{}],
  };
}

export function perform(client, { method, path }, { id, query = {}, body }, headers = {}) {
  const search = typeof query === "string" ? query : new URLSearchParams(query);
  return client.request(method, `${path.replace("{id}", () => id)}?${search}`, body, headers);
}
