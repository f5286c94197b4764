import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { DOWNLOAD, type Faults } from "../bot-api/faults.ts";
import { type Multipart, withBody } from "../http/multipart.ts";
import { sendStoredFile } from "../http/stored-file.ts";
import { GraphError } from "./errors.ts";
import type { Graph } from "./graph.ts";
import { describeMedia, findMedia, upload } from "./media.ts";
import { MEDIA } from "./media-rules.ts";
import type { BusinessNumber } from "./model.ts";
import { addressee, markRead, sendMessage } from "./sending.ts";
import { createTemplate, deleteTemplate, listTemplates } from "./templates.ts";

type Params = Record<string, unknown>;

interface Call {
  /** The number that the call is about, or for a business account the token's own. */
  number: BusinessNumber;
  method: string;
  run(): unknown;
}

/** The Graph API, under any version. */
export function addGraphApiRoutes(app: FastifyInstance, graph: Graph, faults: Faults): void {
  function perform({ number, method, run }: Call, params: Params, reply: FastifyReply) {
    graph.calls.add(number.id, method, params);
    const userId = addressee(graph, number, params)?.address;
    return faults.around({ senderId: number.id, method, userId }, reply, async () => run());
  }

  app.get<{ Querystring: Params }>("/graph/attachments", { errorHandler }, async (request, reply) => {
    const own = authenticate(graph, request);
    const media = findMedia(graph, String(request.query.mid));
    const number = media && reachable(graph, own, media.numberId);
    if (!number || !(graph.world.now() < Number(request.query.ext))) {
      throw new GraphError(100, "The URL has expired or is unknown; ask for a new one.", 404);
    }
    const run = () => sendStoredFile(graph.world.store, media.file, reply.type(media.file.mime_type));
    return perform({ number, method: DOWNLOAD, run }, { id: media.id }, reply);
  });

  app.all("/graph/:version(^v\\d+\\.\\d+$)/:id/:edge?", { errorHandler }, (request, reply) =>
    withBody(graph.world, request, MEDIA.document.maxBytes, async (body) => {
      const own = authenticate(graph, request);
      const form = Buffer.isBuffer(body) ? undefined : body;
      const params = { ...(request.query as Params), ...(form ? formParams(form) : bodyParams(request)) };
      const call = route(graph, own, request, params, form);
      if (call) return perform(call, params, reply);
      const details =
        "The object does not exist, cannot be loaded with this token, or does not support this operation.";
      throw new GraphError(100, `Unsupported ${request.method.toLowerCase()} request. ${details}`);
    }),
  );
}

function route(graph: Graph, own: BusinessNumber, request: FastifyRequest, params: Params, form?: Multipart) {
  const { id, edge = "" } = request.params as { id: string; edge?: string };
  const media = findMedia(graph, id);
  const number = id === own.business_account_id ? own : reachable(graph, own, media?.numberId ?? id);
  if (!number) return undefined;
  const subscribe = (isSubscribed: boolean) => () => {
    graph.webhooks.setSubscribed(own, isSubscribed);
    return { success: true };
  };
  const edges: Record<string, () => unknown> = {
    "GET number/": () => describeNumber(number, params.fields),
    "POST number/messages": () => ("status" in params ? markRead : sendMessage)(graph, number, params),
    "POST number/media": () => upload(graph, number, form),
    "GET media/": () => media && describeMedia(graph, media),
    "GET account/phone_numbers": () => ({
      data: graph.numbersOf(id).map((each) => describeNumber(each, params.fields)),
    }),
    "POST account/subscribed_apps": subscribe(true),
    "DELETE account/subscribed_apps": subscribe(false),
    "GET account/subscribed_apps": () => ({
      data: graph.webhooks.isSubscribed(own) ? [{ whatsapp_business_api_data: { name: "Simulated app" } }] : [],
    }),
    "POST account/message_templates": () => createTemplate(graph, own, params),
    "GET account/message_templates": () =>
      listTemplates(graph, own, params, new URL(request.url, `http://${request.host}`)),
    "DELETE account/message_templates": () => deleteTemplate(graph, own, params),
  };
  const node = media ? "media" : id === number.id ? "number" : "account";
  const run = edges[`${request.method} ${node}/${edge}`];
  return run && { number, method: edge || node, run };
}

function authenticate(graph: Graph, { headers }: FastifyRequest): BusinessNumber {
  const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
  const own = graph.senders.all().find(({ access_token }) => access_token === token);
  if (!own) throw new GraphError(190, token ? "The access token is not valid." : "An access token is required.");
  return own;
}

/** A token reaches every number of its business account. */
function reachable(graph: Graph, own: BusinessNumber, numberId: string): BusinessNumber | undefined {
  const number = graph.senders.get(numberId);
  return number?.business_account_id === own.business_account_id ? number : undefined;
}

function describeNumber({ id, phone, quality_rating }: BusinessNumber, fields: unknown) {
  const display_phone_number = phone.replace(/^\+1(\d{3})(\d{3})(\d{4})$/, "+1 $1-$2-$3");
  const known: Params = { id, verified_name: "Simulated Business", display_phone_number, quality_rating };
  if (typeof fields !== "string") return known;
  const names = ["id", ...fields.split(",")];
  const unknown = names.find((name) => !Object.hasOwn(known, name));
  if (unknown !== undefined) throw new GraphError(100, `Tried accessing nonexisting field (${unknown}).`);
  return Object.fromEntries(names.map((name) => [name, known[name]]));
}

function formParams({ fields, uploads }: Multipart): Params {
  const files = [...uploads].map(([name, { filename, size, declaredType }]) => [
    name,
    { filename, size, type: declaredType },
  ]);
  return Object.fromEntries([...fields.map(([name, bytes]) => [name, bytes.toString()]), ...files]);
}

/** A body that is not declared as JSON is read as a form. */
function bodyParams({ body, headers }: FastifyRequest): Params {
  const text = Buffer.isBuffer(body) ? body.toString() : "";
  if (!text || !/json/i.test(headers["content-type"] ?? "")) return Object.fromEntries(new URLSearchParams(text));
  try {
    return { ...JSON.parse(text) };
  } catch {
    throw new GraphError(100, "The body is not valid JSON.");
  }
}

function errorHandler(error: Error & { statusCode?: number }, _request: FastifyRequest, reply: FastifyReply): void {
  const status = error.statusCode ?? 500;
  const refusal =
    error instanceof GraphError ? error : new GraphError(status < 500 ? 100 : 131000, error.message, status);
  reply.code(refusal.statusCode).type("application/json").send(refusal.body());
}
