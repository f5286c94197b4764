import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import * as v from "valibot";
import type { Faults } from "../bot-api/faults.ts";
import { withBody } from "../http/multipart.ts";
import { type Limit, Rates } from "../http/rates.ts";
import type { Vendor } from "../phones/vendor.ts";
import { type Team, VendorError } from "../teams/model.ts";
import { addTeamRoutes } from "../teams/routes.ts";
import type { World } from "../world/world.ts";
import { DISCORD_ENDPOINTS, type DiscordCall } from "./endpoints.ts";
import { DiscordSessions, serveGateway } from "./gateway.ts";
import { DIALECT, newSnowflake } from "./shapes.ts";

const MAX_REQUEST_BYTES = 25 * 2 ** 20;
const CALLS_PER_BOT: Limit = { count: 50, windowMs: 1000 };
const POSTS_PER_CHANNEL: Limit = { count: 5, windowMs: 5000 };

/** Plays Discord's REST API and gateway for each server. */
export function addDiscord(app: FastifyInstance, world: World, faults: Faults, hasLimits: boolean): Vendor<Team> {
  const { vendor, teamOf } = addTeamRoutes(app, world, {
    noun: "server",
    dialect: DIALECT,
    address: v.pipe(v.string(), v.regex(/^([1-9]\d{0,19}|channel-[\w-]+)$/, "must be a numeric user id")),
    methods: Object.keys(DISCORD_ENDPOINTS),
    newTeam: (secret) => ({
      id: newSnowflake(world.now()),
      bot_user_id: newSnowflake(world.now()),
      bot_token: `simulated.${secret}`,
    }),
    sockets: (place) => new DiscordSessions(place),
  });
  const rates = new Rates();
  const holderOf = (token: string | undefined) => vendor.senders.all().find(({ bot_token }) => bot_token === token);

  for (const [method, [verb, path, run]] of Object.entries(DISCORD_ENDPOINTS)) {
    app.route<{ Params: DiscordCall["params"]; Querystring: DiscordCall["query"] }>({
      method: verb,
      url: `/discord/api/v10${path}`,
      errorHandler: sendRefusal,
      handler: (request, reply) =>
        withBody(world, request, MAX_REQUEST_BYTES, async (raw) => {
          const { params, query, headers } = request;
          // An interaction's answer is authorised by its token, which here is its server's id.
          const team = params.token
            ? vendor.senders.get(params.token)
            : holderOf(headers.authorization?.replace("Bot ", ""));
          if (!team) throw new VendorError(0, 401, "401: Unauthorized");
          if (!headers["user-agent"]?.startsWith("DiscordBot ("))
            throw new VendorError(40333, 403, "internal network error");
          const waitSeconds =
            hasLimits &&
            (rates.wait({ [team.id]: CALLS_PER_BOT }, world.now()) ||
              (method === "create_message" && rates.wait({ [params.channel ?? ""]: POSTS_PER_CHANNEL }, world.now())));
          if (waitSeconds) throw new VendorError(0, 429, "You are being rate limited.", waitSeconds);
          const form = raw && !Buffer.isBuffer(raw) ? raw : undefined;
          const body = readJson(String(form?.fields.find(([name]) => name === "payload_json")?.[1] ?? raw ?? ""));
          vendor.calls.add(team.id, method, body);
          const call = {
            place: teamOf(team.id).place,
            params,
            query,
            body,
            upload: form?.uploads.get("files[0]"),
            root: `http://${request.host}`,
          };
          const result = await faults.around({ senderId: team.id, method }, reply, async () => run(call));
          return result ?? (reply.sent ? undefined : reply.code(204).send());
        }),
    });
  }

  app.register(async (sockets) => {
    sockets.get("/discord/gateway", { websocket: true }, (socket, request) =>
      serveGateway(socket, `http://${request.host}`, (token) => {
        const team = holderOf(token);
        return team && teamOf(team.id);
      }),
    );
  });
  return vendor;
}

function sendRefusal(error: Error, _request: FastifyRequest, reply: FastifyReply): void {
  const { status, code, message, retryAfter } =
    error instanceof VendorError ? error : new VendorError(0, 500, error.message);
  if (retryAfter !== undefined) reply.header("retry-after", retryAfter);
  reply.code(status).send({ message, code: Number(code) || 0, retry_after: retryAfter, global: retryAfter && false });
}

function readJson(text: string) {
  try {
    return JSON.parse(text || "{}");
  } catch {
    throw new VendorError(50109, 400, "The request body contains invalid JSON.");
  }
}
