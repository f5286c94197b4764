import { type StartedSignIn, waitForSignIn } from "./device.ts";
import type * as Api from "./generated/types.ts";
import { type Answer, Http, type Name } from "./http.ts";
import { type ClientOptions, type RequestOptions, readSettings, type Settings } from "./options.ts";
import { type List, list, type Page } from "./paging.ts";
import { type Sendable, toSend } from "./send.ts";
import { EventStream, type StreamOptions } from "./stream/stream.ts";
import type { Pieces } from "./text-source.ts";

type Query<N extends Name> = Api.Operations[N]["query"];
type Body<N extends Name> = Api.Operations[N]["body"];
type Item<N extends Name> = Answer<N> extends Page<infer T> ? T : never;
/** An argument that may be left out when all of its fields may. */
type Args<T> = Partial<T> extends T ? [fields?: T, options?: RequestOptions] : [fields: T, options?: RequestOptions];

type Plain<A> = (options?: RequestOptions) => Promise<A>;
type ById<A> = (id: string, options?: RequestOptions) => Promise<A>;
type With<B, A> = (...args: Args<B>) => Promise<A>;
type ByIdWith<B, A> = (id: string, ...args: Args<B>) => Promise<A>;
type Lister<Q, T> = (query?: Q, options?: RequestOptions) => List<T>;

export interface UploadOptions extends RequestOptions, Api.UploadFileQuery {
  filename?: string;
}

export interface StreamMessageOptions extends RequestOptions, Omit<Api.StreamMessageQuery, "metadata"> {
  metadata?: Record<string, string>;
}

/** A client for one app and mode. Fields and queries are named as in the API. */
export class Switchboard {
  readonly url: string;
  readonly #settings: Settings;
  readonly #http: Http;

  constructor(options: ClientOptions = {}) {
    this.#settings = readSettings(options);
    this.#http = new Http(this.#settings);
    this.url = this.#settings.url;
  }

  readonly sandbox = { createKey: this.#with("createSandboxKey") };

  readonly device = {
    start: this.#with("createDeviceAuthorization"),
    poll: (code: string | Api.PollDeviceTokenBody, options?: RequestOptions) => {
      const body = { device_code: typeof code === "string" ? code : code.device_code };
      return this.#http.call("pollDeviceToken", { body }, options);
    },
    /** Polls at the pace that the service asks for, until the sign-in is approved, denied or expired. */
    wait: (started: StartedSignIn, options: { signal?: AbortSignal } = {}) =>
      waitForSignIn(this.#http, started, options.signal),
  };

  readonly app = { get: this.#plain("getApp"), update: this.#with("updateApp") };

  readonly senders = {
    list: this.#list("listSenders"),
    get: this.#byId("getSender"),
    update: this.#byIdWith("updateSender"),
    connect: this.#with("connectSender"),
    disconnect: this.#byId("disconnectSender"),
  };

  /** The routes themselves. `turnStream` and `turnWebhook` call them for you. */
  readonly turns = {
    claim: this.#with("claimTurns"),
    answer: this.#byIdWith("answerTurn"),
    extend: this.#byIdWith("extendTurn"),
    release: this.#byIdWith("releaseTurn"),
    get: (id: string, query?: Api.GetTurnQuery, options?: RequestOptions) =>
      this.#http.call("getTurn", { id, query }, options),
    list: this.#list("listTurns"),
  };

  readonly conversations = {
    list: this.#list("listConversations"),
    get: this.#byId("getConversation"),
    update: this.#byIdWith("updateConversation"),
    typing: this.#byIdWith("showTyping"),
    trace: this.#byId("traceConversation"),
    markRead: this.#byId("markRead"),
    participants: (conversation: string, query?: Api.ListParticipantsQuery, options?: RequestOptions) =>
      this.#list("listParticipants", conversation)(query, options),
  };

  readonly capabilities = {
    get: (query: Api.GetCapabilitiesQuery, options?: RequestOptions) =>
      this.#http.call("getCapabilities", { query }, options),
  };

  readonly messages = {
    send: (conversation: string, what: Sendable, options?: RequestOptions) =>
      this.#http.call("sendMessage", { id: conversation, body: toSend(what) }, options),
    /** Shows the text as it grows, and gives the one message that it ends as. If `pieces` throws, none is sent. */
    stream: (conversation: string, pieces: Pieces, options: StreamMessageOptions = {}) => {
      const { signal, idempotencyKey, timeoutMs, maxRetries, maxRetryAfterSeconds, metadata, ...fields } = options;
      const query = { ...fields, metadata: metadata && JSON.stringify(metadata) };
      const request = { signal, idempotencyKey, timeoutMs, maxRetries, maxRetryAfterSeconds };
      return this.#http.stream(conversation, pieces, query, request);
    },
    start: this.#with("startConversation"),
    list: (conversation: string, query?: Api.ListMessagesQuery, options?: RequestOptions) =>
      this.#list("listMessages", conversation)(query, options),
    get: this.#byId("getMessage"),
    edit: (
      id: string,
      what: Api.ContentInput | Extract<Api.EditMessageBody, { content: unknown }>,
      options?: RequestOptions,
    ) => this.#http.call("editMessage", { id, body: toSend(what) }, options),
    unsend: this.#byId("unsendMessage"),
    updateMetadata: this.#byIdWith("updateMessageMetadata"),
    /** Finds messages by their words (`q`) or their person, newest first. */
    search: (query: Omit<Api.ListScheduledMessagesQuery, "scheduled">, options?: RequestOptions) =>
      this.#list("listScheduledMessages")(query, options),
    listScheduled: (query?: Omit<Api.ListScheduledMessagesQuery, "scheduled">, options?: RequestOptions) =>
      this.#list("listScheduledMessages")({ ...query, scheduled: "true" }, options),
    /** Moves a scheduled message. `unsend` cancels one. */
    reschedule: (id: string, sendAt: Date | string, options?: RequestOptions) => {
      const send_at = typeof sendAt === "string" ? sendAt : sendAt.toISOString();
      return this.#http.call("editMessage", { id, body: { send_at } }, options);
    },
  };

  readonly contacts = {
    list: this.#list("listContacts"),
    get: this.#byId("getContact"),
    update: this.#byIdWith("updateContact"),
    /** One JSON document, which may be large: read it with `json()`, or pipe its `body`. */
    export: (id: string, options?: RequestOptions): Promise<Response> =>
      this.#http.open("exportContact", { id }, options),
    erase: this.#byId("eraseContact"),
  };

  readonly broadcasts = {
    create: this.#with("createBroadcast"),
    list: this.#list("listBroadcasts"),
    get: this.#byId("getBroadcast"),
    recipients: (broadcast: string, query?: Api.ListBroadcastRecipientsQuery, options?: RequestOptions) =>
      this.#list("listBroadcastRecipients", broadcast)(query, options),
    cancel: this.#byId("cancelBroadcast"),
  };
  readonly invites = { create: this.#with("createInvite") };

  readonly files = {
    upload: (file: Blob | Uint8Array | ArrayBuffer, { filename, channel, ...options }: UploadOptions = {}) => {
      const body = new FormData();
      const blob = file instanceof Blob ? file : new Blob([new Uint8Array(file)]);
      body.set("file", blob, filename ?? (file as { name?: string }).name ?? "file");
      return this.#http.call("uploadFile", { query: { channel }, body }, options);
    },
    /** Read the bytes with `arrayBuffer()`, `blob()` or `body`. */
    download: (id: string, options?: RequestOptions): Promise<Response> =>
      this.#http.open("downloadFile", { id }, options),
    delete: this.#byId("deleteFile"),
  };

  readonly events = {
    list: this.#list("listEvents"),
    get: this.#byId("getEvent"),
    replay: this.#byIdWith("replayEvent"),
  };

  readonly webhookEndpoints = {
    create: this.#with("createWebhookEndpoint"),
    list: this.#list("listWebhookEndpoints"),
    get: this.#byId("getWebhookEndpoint"),
    update: this.#byIdWith("updateWebhookEndpoint"),
    delete: this.#byId("deleteWebhookEndpoint"),
    rotateSecret: this.#byIdWith("rotateWebhookSecret"),
  };

  readonly webhookDeliveries = {
    list: this.#list("listWebhookDeliveries"),
    get: this.#byId("getWebhookDelivery"),
    retry: this.#byId("retryWebhookDelivery"),
    skip: this.#byId("skipWebhookDelivery"),
    ack: this.#byIdWith("ackWebhookDelivery"),
  };

  readonly templates = {
    create: this.#with("createTemplate"),
    list: this.#list("listTemplates"),
    get: this.#byId("getTemplate"),
  };

  readonly health = { live: this.#plain("checkHealth"), ready: this.#plain("checkReadiness") };

  /** The app's events, each once and in order, across any number of connections. It connects at once. */
  stream<T extends Api.EventType = Api.EventType>(options: StreamOptions<T> = {}): EventStream<T> {
    return new EventStream(this.#settings, this.#http, options);
  }

  #plain<N extends Name>(name: N): Plain<Answer<N>> {
    return (options) => this.#http.call(name, {}, options);
  }

  #byId<N extends Name>(name: N): ById<Answer<N>> {
    return (id, options) => this.#http.call(name, { id }, options);
  }

  #with<N extends Name>(name: N): With<Body<N>, Answer<N>> {
    return (...[body, options]) => this.#http.call(name, { body }, options);
  }

  #byIdWith<N extends Name>(name: N): ByIdWith<Body<N>, Answer<N>> {
    return (id, ...[body, options]) => this.#http.call(name, { id, body }, options);
  }

  #list<N extends Name & `list${string}`>(name: N, id?: string): Lister<Query<N>, Item<N>> {
    return (query, options) =>
      list(query ?? {}, async (cursors) => {
        const page = await this.#http.call(name, { id, query: { ...query, ...cursors } }, options);
        return page as unknown as Page<Item<N> & { id: string }>;
      });
  }
}
