import type { FastifyInstance } from "fastify";
import * as v from "valibot";
import type { Faults } from "../bot-api/faults.ts";
import { type Limit, Rates } from "../http/rates.ts";
import { sendStoredFile } from "../http/stored-file.ts";
import type { Vendor } from "../phones/vendor.ts";
import { type Team, VendorError } from "../teams/model.ts";
import { addTeamRoutes } from "../teams/routes.ts";
import type { World } from "../world/world.ts";
import { METHODS, storeUpload } from "./methods.ts";
import { DIALECT, randomId } from "./shapes.ts";
import { SlackSockets } from "./sockets.ts";

const SCOPES = [
  ..."chat:write app_mentions:read users:read reactions:read reactions:write files:read files:write im:write".split(
    " ",
  ),
  ...["channels", "groups", "im", "mpim"].flatMap((kind) => [`${kind}:history`, `${kind}:read`]),
];

/** Calls in a window. Posts count for each channel, with room for a short burst. */
const LIMITS: Record<string, Limit> = {
  "chat.postMessage": { count: 8, windowMs: 5000 },
  "chat.update": { count: 50, windowMs: 60_000 },
  "conversations.history": { count: 50, windowMs: 60_000 },
  "conversations.replies": { count: 50, windowMs: 60_000 },
};

/** Plays Slack's Web API and Socket Mode for each workspace. */
export function addSlack(app: FastifyInstance, world: World, faults: Faults, hasLimits: boolean): Vendor<Team> {
  const { vendor, teamOf } = addTeamRoutes(app, world, {
    noun: "workspace",
    dialect: DIALECT,
    address: v.pipe(v.string(), v.regex(/^(U[A-Z0-9]{2,20}|channel-[\w-]+)$/, "must be a member id like U012AB3CD")),
    methods: Object.keys(METHODS),
    newTeam: (secret) => ({
      id: `T${randomId()}`,
      bot_user_id: `U${randomId()}`,
      bot_token: `xoxb-simulated-${secret}`,
      app_token: `xapp-simulated-${secret}`,
    }),
    sockets: (place) => new SlackSockets(place),
  });
  const rates = new Rates();
  const holderOf = (token: string) =>
    vendor.senders.all().find(({ bot_token, app_token }) => [bot_token, app_token].includes(token));

  app.post<{ Params: { method: string } }>("/slack/api/:method", async (request, reply) => {
    const { method } = request.params;
    const token = request.headers.authorization?.replace("Bearer ", "") ?? "";
    const { token: _, ...fields } = Object.fromEntries(new URLSearchParams(String(request.body ?? "")));
    try {
      const [team, run] = [holderOf(token), METHODS[method]];
      if (!team) throw new VendorError("invalid_auth");
      if (!run) throw new VendorError("unknown_method");
      if ((token === team.app_token) !== (method === "apps.connections.open"))
        throw new VendorError("not_allowed_token_type");
      const limit = hasLimits && LIMITS[method];
      const key = `${team.id} ${method} ${method === "chat.postMessage" && fields.channel}`;
      const waitSeconds = limit && rates.wait({ [key]: limit }, world.now());
      if (waitSeconds) throw new VendorError("ratelimited", 429, undefined, Math.ceil(waitSeconds));
      vendor.calls.add(team.id, method, fields);
      reply.header("x-oauth-scopes", SCOPES.filter((scope) => !team.missing.includes(scope)).join());
      const call = { place: teamOf(team.id).place, fields, root: `http://${request.host}` };
      return await faults.around({ senderId: team.id, method: method.toLowerCase() }, reply, async () => ({
        ok: true,
        ...(await run(call)),
      }));
    } catch (error) {
      if (!(error instanceof VendorError)) throw error;
      if (error.retryAfter !== undefined) reply.header("retry-after", error.retryAfter);
      return reply.code(error.status).send({ ok: false, error: error.code });
    }
  });

  app.register(async (sockets) => {
    sockets.get<{ Params: { id: string } }>("/slack/socket/:id", { websocket: true }, (socket, request) =>
      teamOf(request.params.id).sockets.accept(socket, `http://${request.host}`),
    );
  });

  app.post<{ Params: { id: string; file: string } }>(
    "/slack/upload/:id/:file",
    { bodyLimit: 2 ** 27 },
    async (request) => {
      storeUpload(
        teamOf(request.params.id).place,
        request.params.file,
        await world.store.write([request.body as Buffer]),
      );
      return "OK";
    },
  );

  app.get<{ Params: { id: string } }>("/slack/files/:id", (request, reply) => {
    const file = world.files.get(request.params.id)?.file;
    if (!file || !holderOf(request.headers.authorization?.replace("Bearer ", "") ?? "")) return reply.redirect("/");
    return sendStoredFile(world.store, file, reply.type("application/octet-stream"));
  });
  return vendor;
}
