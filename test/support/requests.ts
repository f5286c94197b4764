import { formWith, png, uploaded } from "./files.ts";
import { subscribe } from "./receiver.ts";

/** Only a live WhatsApp number has templates. Elsewhere there is no real one to ask for. */
async function withTemplate(cluster, app, mode) {
  if (mode !== "live" || !cluster.env.WHATSAPP_ENABLED) return { template: `tpl_${"0".repeat(26)}` };
  const { phone_number_id, business_account_id, access_token, app_secret } = await cluster.simulate(
    "POST",
    "/numbers",
    {},
  );
  const connection = { channel: "whatsapp", phone_number_id, business_account_id, access_token, app_secret };
  const { body: number } = await app.post("/v1/senders", connection);
  const draft = {
    sender: number.id,
    name: "private",
    language: "en",
    components: [{ type: "body", text: "Your order is ready." }],
  };
  return { number: number.id, template: (await app.post("/v1/templates", draft)).body.id };
}

/** An app that has one of everything in one mode. */
export async function furnishedApp(cluster, mode, existing = undefined) {
  const owner = existing ?? (await cluster.operatorApp());
  const app = owner[mode];
  const hook = await subscribe(app, () => 500, { ack_timeout_seconds: 60 });
  const bot = await cluster.newBot();
  if (mode === "live") await app.post("/v1/senders", { channel: "telegram", bot_token: bot.token });
  const person = mode === "live" ? cluster.person(bot.username) : (await cluster.join(app)).person;
  const words = `A private matter of ${person.id}`;
  await person.say(words);
  const { id: event, conversation, data } = await app.nextEvent("message.received");
  const { headers, event: posted } = await hook.next();
  const file = await uploaded(app, png());
  const { body: sent } = await app.send(conversation.id, { type: "media", file_id: file.id });
  await app.outcome(sent.id);
  const tomorrow = new Date(cluster.clock.now() + 86_400_000).toISOString();
  const { body: scheduled } = await app.send(conversation.id, "Later", { send_at: tomorrow });
  const later = {
    sender: conversation.sender,
    to: [{ contact: conversation.contact }],
    content: "News",
    send_at: tomorrow,
  };
  const { id: broadcast } = (await app.post("/v1/broadcasts", later)).body;
  const ids = {
    app: owner.id,
    broadcast,
    recipient: (await app.get(`/v1/broadcasts/${broadcast}/recipients`)).body.data[0].id,
    event,
    conversation: conversation.id,
    sender: conversation.sender,
    contact: conversation.contact,
    message: data.message.id,
    sent: sent.id,
    scheduled: scheduled.id,
    tomorrow,
    file: file.id,
    endpoint: hook.endpoint.id,
    delivery: headers["service-delivery"],
    turn: posted.data.turn,
    ...(await withTemplate(cluster, app, mode)),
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
  const picture = (file_id) => ({ type: "media", file_id, kind: "image", caption: "Look", format: "markdown" });
  const buttons = {
    type: "buttons",
    text: "Well?",
    buttons: [
      { id: "a", label: "A" },
      { url: own.url, label: "B" },
    ],
  };
  const pieces = [
    picture(it.file),
    { type: "voice", file_id: it.file, duration_seconds: 1 },
    { type: "reaction", message: it.message, emoji: "👍" },
    { ...buttons, for: [it.contact] },
  ];
  /** Each piece as the content, as a fallback that is needed, and as one that is not. */
  const withPieces = (shown) =>
    pieces.flatMap((piece) => [
      { content: piece },
      { content: { type: "template", name: "a", language: "en" }, fallback: piece },
      { content: shown, fallback: piece },
    ]);
  const replies = [
    { reply: "Hi", if_latest: it.message },
    ...withPieces("Hi").map(({ content, fallback }) => ({ reply: content, fallback })),
  ];
  const later = { sender: own.sender, to: [{ address: "1" }], send_at: own.tomorrow };
  const toOwn = { sender: own.sender, to: { contact: own.contact } };
  return {
    createSandboxKey: [{ body: { name: "Mine" } }],
    createDeviceAuthorization: [{ body: { claim_token: "fct_unknown" } }, { body: { expired_key: "fk_test_unknown" } }],
    pollDeviceToken: [{ body: { device_code: "fdc_unknown" } }],
    getApp: [{}],
    updateApp: [{ body: { name: "Renamed", settings: { auto_read: true } } }],
    listSenders: paged(it.sender),
    getSender: [{ id: it.sender }],
    connectSender: [
      { body: { channel: "telegram", bot_token: own.botToken } },
      { query: { restores: it.sender }, body: { channel: "telegram", bot_token: own.botToken } },
    ],
    updateSender: [{ id: it.sender, body: { access: "open", groups: "off", wake_words: ["Jeeves"] } }],
    createInvite: [{ body: { sender: it.sender, external_id: "user-1", expires_in_seconds: 60 } }],
    disconnectSender: [{ id: it.sender }],
    claimTurns: [
      { body: { wait: 0, limit: 2, lease_seconds: 60, merge_window_ms: 60_000, history: 5, on_start: false } },
    ],
    // A turn is looked at before its reply, so claiming.test.ts tries others' ids on turns of the caller's own.
    answerTurn: replies.map((body) => ({ id: it.turn, body })),
    extendTurn: [{ id: it.turn, body: { lease_seconds: 60 } }],
    releaseTurn: [{ id: it.turn, body: { delay_seconds: 1, error: "Broken" } }],
    getTurn: [{ id: it.turn }],
    listTurns: paged(it.turn, { conversation: it.conversation }),
    listConversations: paged(it.conversation, { sender: it.sender, contact: it.contact }),
    traceConversation: [{ id: it.conversation }],
    listParticipants: [
      { id: it.conversation },
      { id: own.conversation, query: { after: it.contact } },
      { id: own.conversation, query: { before: it.contact } },
    ],
    getConversation: [{ id: it.conversation }],
    updateConversation: [{ id: it.conversation, body: { metadata: { a: "b" }, opted_in: false } }],
    getCapabilities: [{ query: { conversation: it.conversation } }],
    sendMessage: [
      { id: it.conversation, body: send },
      {
        id: own.conversation,
        body: { content: { type: "template", name: "a", language: "en" }, reply_to: it.message },
      },
      { id: it.conversation, body: { content: buttons, on_unknown: "resend" } },
      { id: own.conversation, body: { content: "Hi", if_latest: it.message } },
      { id: own.conversation, body: { content: "Hi", turn: it.turn } },
      ...withPieces("Hi").map((body) => ({ id: own.conversation, body })),
    ],
    streamMessage: [
      { id: it.conversation, query: { format: "markdown" }, body: "Hi" },
      { id: own.conversation, query: { reply_to: it.message }, body: "Hi" },
      { id: own.conversation, query: { if_latest: it.message }, body: "Hi" },
      { id: own.conversation, query: { turn: it.turn }, body: "Hi" },
    ],
    startConversation: [
      { body: { sender: it.sender, to: { address: it.address }, ...send } },
      { body: { sender: own.sender, to: { contact: it.contact }, ...send } },
      { body: { ...toOwn, content: "Hi", reply_to: it.message } },
      { body: { ...toOwn, content: "Hi", if_latest: it.message } },
      { body: { ...toOwn, content: "Hi", turn: it.turn } },
      ...withPieces("Hi").map((body) => ({ body: { ...toOwn, ...body } })),
    ],
    listMessages: [
      { id: it.conversation },
      { id: own.conversation, query: { after: it.message } },
      { id: own.conversation, query: { before: it.message } },
    ],
    listScheduledMessages: [
      {},
      { after: it.message },
      { before: it.message },
      { conversation: it.conversation },
      { contact: it.contact },
    ].map((more) => ({ query: { scheduled: "true", ...more } })),
    getMessage: [{ id: it.message }],
    editMessage: [
      { id: it.scheduled, body: { send_at: own.tomorrow } },
      { id: it.sent, body: { content: picture(own.file), fallback: "auto" } },
      ...withPieces(picture(own.file)).map((body) => ({ id: own.sent, body })),
    ],
    updateMessageMetadata: [{ id: it.message, body: { metadata: { a: "b" } } }],
    unsendMessage: [{ id: it.sent }],
    showTyping: [{ id: it.conversation, body: { state: "on" } }],
    markRead: [{ id: it.conversation, body: {} }],
    uploadFile: [{ body: formWith(png(), { after: { channel: "telegram" } }) }],
    downloadFile: [{ id: it.file }],
    deleteFile: [{ id: it.file }],
    listContacts: paged(it.contact, { address: it.address }),
    getContact: [{ id: it.contact }],
    updateContact: [{ id: it.contact, body: { external_id: "user-1", metadata: { a: "b" } } }],
    exportContact: [{ id: it.contact }],
    createBroadcast: [
      { body: { ...later, sender: it.sender, content: "Hi" } },
      ...pieces
        .flatMap((piece) => [
          { content: piece },
          { content: "Hi", fallback: piece },
          { to: [{ address: "1", content: piece }] },
        ])
        .map((body) => ({ body: { ...later, ...body } })),
    ],
    listBroadcasts: paged(it.broadcast),
    getBroadcast: [{ id: it.broadcast }],
    listBroadcastRecipients: [
      { id: it.broadcast },
      { id: own.broadcast, query: { after: it.recipient } },
      { id: own.broadcast, query: { before: it.recipient } },
    ],
    cancelBroadcast: [{ id: it.broadcast }],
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
    // A refused reply ends its turn with a 200, so held.test.ts tries others' ids on turns of the caller's own.
    ackWebhookDelivery: replies.map((body) => ({ id: it.delivery, body })),
    retryWebhookDelivery: [{ id: it.delivery, body: {} }],
    skipWebhookDelivery: [{ id: it.delivery, body: {} }],
    createTemplate: [
      {
        body: {
          ...template,
          sender: it.number ?? it.sender,
          components: [{ text: "Hi there." }, { type: "buttons", buttons: [{ text: "Go" }] }],
        },
      },
    ],
    listTemplates: paged(it.template, { sender: it.number ?? it.sender }),
    getTemplate: [{ id: it.template }],
    checkHealth: [{}],
    checkReadiness: [{}],
  };
}

export function perform(client, { method, path }, { id, query = {}, body }, headers = {}) {
  const search = typeof query === "string" ? query : new URLSearchParams(query);
  return client.request(method, `${path.replace("{id}", () => id)}?${search}`, body, headers);
}
