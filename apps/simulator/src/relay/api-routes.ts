import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Faults } from "../bot-api/faults.ts";
import { hangUpSignal } from "../http/hang-up.ts";
import { type Multipart, withBody } from "../http/multipart.ts";
import type { CallRecord } from "../phones/calls.ts";
import type { Call } from "./call.ts";
import { ENDPOINTS, type Endpoint } from "./endpoint-table.ts";
import { badRequest, RelayError, RowFailure } from "./errors.ts";
import type { Mac } from "./mac.ts";

const MAX_UPLOAD_BYTES = 1024 * 2 ** 20;

type Route = { Params: { id: string; guid?: string }; Querystring: Record<string, unknown> };

export function addApiRoutes(
  app: FastifyInstance,
  macOf: (id: string) => Mac,
  faults: Faults,
  calls: CallRecord,
): void {
  for (const endpoint of ENDPOINTS) {
    app.route<Route>({
      method: endpoint.verb,
      url: `/relay/:id/api/v1/${endpoint.path}`,
      errorHandler: sendRefusal,
      handler: async (request, reply) => {
        const { id, guid } = request.params;
        const mac = macOf(id);
        if (mac.line.down) {
          reply.hijack();
          request.socket.resetAndDestroy();
          return undefined;
        }
        return withBody(mac.world, request, MAX_UPLOAD_BYTES, async (body) => {
          const { password, guid: guidAlias, token, ...query } = request.query;
          authenticate(mac, guidAlias ?? password ?? token);
          const given = endpoint.verb === "POST" ? readBody(request, body) : { fields: query };
          calls.add(id, endpoint.method, { guid, ...given.fields });
          const call = { mac, guid: guid ?? "", ...given, rowError: 0, hangUp: () => hangUpSignal(reply) };
          return whileSending(call, () => answer(endpoint, call, faults, reply));
        });
      },
    });
  }
}

function authenticate(mac: Mac, password: unknown): void {
  if (!password) throw new RelayError(401, "Missing server password!");
  if (String(password).trim() !== mac.line.password.trim()) throw new RelayError(401, "Unauthorized");
}

/** A body whose content type is neither JSON nor a form is not read, so its fields count as missing. */
function readBody({ headers }: FastifyRequest, body: Buffer | Multipart | undefined): Pick<Call, "fields" | "upload"> {
  if (body !== undefined && !Buffer.isBuffer(body)) {
    const fields = Object.fromEntries(body.fields.map(([name, bytes]) => [name, bytes.toString()]));
    return { fields, upload: body.uploads.get("attachment") };
  }
  const type = headers["content-type"] ?? "";
  if (type.includes("urlencoded")) return { fields: Object.fromEntries(new URLSearchParams(body?.toString())) };
  if (!body?.length || !type.includes("json")) return { fields: {} };
  try {
    return { fields: { ...JSON.parse(body.toString()) } };
  } catch {
    throw badRequest("The body is not valid JSON.");
  }
}

/** A tempGuid is refused only while its first send is in flight. Afterwards it sends again. */
async function whileSending(call: Call, run: () => Promise<unknown>): Promise<unknown> {
  const { tempGuid } = call.fields;
  const { sending } = call.mac;
  if (typeof tempGuid !== "string" || tempGuid === "") return run();
  if (sending.has(tempGuid)) {
    throw badRequest(
      call.upload
        ? "Attachment is already queued to be sent!"
        : `Message is already queued to be sent! (Temp GUID: ${tempGuid})`,
    );
  }
  sending.add(tempGuid);
  return run().finally(() => sending.delete(tempGuid));
}

async function answer({ method, run }: Endpoint, call: Call, faults: Faults, reply: FastifyReply): Promise<unknown> {
  const respond = async (rowError = 0) => {
    const result = await run({ ...call, rowError });
    if (!("bytes" in result)) return { status: 200, ...result };
    // A person's file must not run as a page of the simulator.
    const headers = { "content-length": result.size, "content-security-policy": "default-src 'none'; sandbox" };
    reply.type(result.type).headers(headers);
    return result.bytes;
  };
  try {
    return await faults.around({ senderId: call.mac.line.id, method, userId: personOf(call) }, reply, respond);
  } catch (error) {
    if (error instanceof RowFailure) return respond(error.code);
    throw error;
  }
}

/** Whom a call concerns, for the faults that are aimed at one person. */
function personOf({ mac, guid, fields }: Call): string | undefined {
  if (Array.isArray(fields.addresses)) return String(fields.addresses[0]);
  const owner = guid ? mac.rows.all().find((row) => row.attachments?.some((each) => each.guid === guid)) : undefined;
  return ((owner ?? mac.rows.get(guid))?.chat ?? mac.chats.get(String(fields.chatGuid ?? guid)))?.address;
}

function sendRefusal(error: FastifyError, _request: FastifyRequest, reply: FastifyReply): void {
  const refusal = error instanceof RelayError ? error : new RelayError(error.statusCode ?? 500, error.message);
  reply.code(refusal.status).send(refusal.envelope);
}
