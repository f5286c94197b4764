import { randomBytes } from "node:crypto";
import type { FastifyInstance } from "fastify";
import * as v from "valibot";
import { RequestError } from "../http/request-error.ts";
import { addPhoneActionRoute, type PersonAction } from "../phones/action-route.ts";
import { CallRecord } from "../phones/calls.ts";
import type { PhoneMessage } from "../phones/chat.ts";
import { addPhoneChatRoutes } from "../phones/chat-routes.ts";
import { Table } from "../phones/table.ts";
import { chosenSender, type Failure, type Vendor } from "../phones/vendor.ts";
import { anyText, flag, messageId, oneOf, readBody, wholeNumber } from "../script/input.ts";
import type { World } from "../world/world.ts";
import { CHANNEL, isChannel, type Team, type TeamMessage, VendorError } from "./model.ts";
import { type Dialect, Place } from "./place.ts";

/** What a script can do to a bot's sockets. */
const SOCKET_FAULTS = ["drop", "silence", "refresh", "invalidate"] as const;
export type SocketFault = (typeof SOCKET_FAULTS)[number];

export interface Sockets {
  /** `drop` resets them, `silence` leaves them open and mute, `refresh` asks for new ones, and `invalidate` ends their sessions. */
  disturb(fault: SocketFault): void;
  /** What a test can read of them. */
  counts(): Record<string, number>;
}

interface Playing<S extends Sockets> {
  noun: "workspace" | "server";
  dialect: Dialect;
  address: v.GenericSchema<string, string>;
  methods: string[];
  newTeam(secret: string): Pick<Team, "id" | "bot_user_id" | "bot_token" | "app_token">;
  sockets(place: Place): S;
}

const settings = {
  missing: v.optional(v.array(anyText, "must be a list")),
  offline: flag,
  identifies_left: v.optional(wholeNumber(0, 1000)),
};

const ownActions = { tap: v.optional(anyText), edit: v.optional(messageId), unsend: v.optional(messageId) };
const fields = {
  ...ownActions,
  channel: v.optional(v.pipe(anyText, v.regex(/^[\w-]{1,80}$/, 'must be letters, digits, "_" or "-"'))),
  thread: v.optional(messageId),
  mention: v.optional(v.union([v.boolean(), v.literal("role")], 'must be true or "role"')),
  is_bot: flag,
};

/** The routes of scripts and of the page. Gives the vendor, and a way to a team with its sockets. */
export function addTeamRoutes<S extends Sockets>(app: FastifyInstance, world: World, playing: Playing<S>) {
  const { noun, dialect, address, methods } = playing;
  const teams = new Table<Team>(world, `${noun}s`);
  const failure = ({ status, code, description, retry_after }: Failure) =>
    retry_after === undefined
      ? new VendorError(
          code ?? description ?? "fatal_error",
          status ?? (code ? 400 : description ? 200 : 500),
          description,
        )
      : new VendorError("ratelimited", 429, undefined, retry_after);
  const vendor: Vendor<Team> = { noun, senders: teams, calls: new CallRecord(), address, methods, failure };
  const running = new Map<string, { place: Place; sockets: S }>();

  function teamOf(id: string) {
    const known = running.get(id);
    if (known) return known;
    const place = new Place(world, teams, chosenSender(vendor, id).id, dialect);
    const started = { place, sockets: playing.sockets(place) };
    running.set(id, started);
    return started;
  }

  app.addHook("preClose", async () => {
    for (const { sockets } of running.values()) sockets.disturb("drop");
  });
  app.get(`/${noun}s`, async () => ({ data: teams.all() }));
  app.post(`/${noun}s`, async (request, reply) => {
    const team = {
      ...playing.newTeam(randomBytes(12).toString("hex")),
      name: `Team ${teams.size + 1}`,
      missing: [],
      offline: false,
    };
    reply.code(201);
    return teams.set(team.id, { ...team, ...readBody(settings, request.body) });
  });
  app.get<{ Params: { id: string } }>(`/${noun}s/:id`, async (request) => {
    const { place, sockets } = teamOf(request.params.id);
    return { ...place.team, ...sockets.counts() };
  });
  app.patch<{ Params: { id: string } }>(`/${noun}s/:id`, async (request) => {
    const { place, sockets } = teamOf(request.params.id);
    const { socket, ...changes } = readBody({ ...settings, socket: v.optional(oneOf(SOCKET_FAULTS)) }, request.body);
    const team = place.change(changes);
    if (socket) sockets.disturb(socket);
    if (changes.offline) sockets.disturb("drop");
    return team;
  });
  addPhoneChatRoutes(app, world, vendor);
  addPhoneActionRoute(app, world, vendor, {
    fields,
    actions: ["tap", "edit", "unsend"],
    groupOf: ({ channel }) => channel && CHANNEL + channel,
    act: (action) => act(teamOf(action.sender.id).place, dialect, action),
  });
  return { vendor, teamOf };
}

async function act(
  place: Place,
  dialect: Dialect,
  { person, chat, action, body, content, target }: PersonAction<Team, typeof fields>,
) {
  if (isChannel(person)) throw new RequestError(400, 'A person writes to a channel with "channel".');
  const by = { id: person.address, name: person.name ?? `Person ${person.address}`, is_bot: body.is_bot };
  if (JSON.stringify(place.members.get(by.id)) !== JSON.stringify(by)) place.members.set(by.id, by);
  const room = place.roomAt(chat.address);
  const mention = body.mention ? `${dialect.mention((body.mention === "role" ? "&" : "") + place.bot.id)} ` : "";
  const own = (id: number | undefined) => {
    const message = chat.message(id) as TeamMessage | undefined;
    if (message?.writer.id === by.id) return message;
    throw new RequestError(400, `"${action}" must be the id of a message that this person sent.`);
  };
  switch (action) {
    case "edit":
      return place.edit(room, own(body.edit), place.read(mention + dialect.typed(body.text ?? body.caption ?? "")));
    case "unsend":
      place.remove(room, own(body.unsend));
      return { unsent: body.unsend };
    case "reaction":
      place.react(room, target() as TeamMessage, by, body.reaction || undefined);
      return { reaction: body.reaction };
    case "tap": {
      const buttonOf = ({ keyboard = [] }: PhoneMessage) =>
        keyboard.flat().find(({ label, data }) => data && [label, data].includes(body.tap ?? ""));
      const message = place.messages(room).findLast((it) => buttonOf(it) && (body.message ?? it.id) === it.id);
      if (!message) throw new RequestError(400, "No message has a button with that label or data.");
      place.onHappened({ kind: "tapped", room, message, by, value: buttonOf(message)?.data ?? "" });
      return { message: message.id };
    }
    case "read":
    case "location":
    case "contact":
      throw new RequestError(400, `This channel has no "${action}".`);
  }
  if (body.thread !== undefined && !chat.message(body.thread))
    throw new RequestError(400, '"thread" must be the id of a message in this chat.');
  const written = await content();
  return place.write(room, by, {
    ...written,
    ...place.read(mention + dialect.typed(written.text ?? "")),
    topic: body.thread,
  });
}
