import { randomUUID } from "node:crypto";
import type { WebSocket } from "ws";
import type { Place } from "../teams/place.ts";
import type { SocketFault, Sockets } from "../teams/routes.ts";
import { dispatchOf, guildShape, userShape } from "./shapes.ts";

const HEARTBEAT_MS = 41_250;
const RESUMABLE_MS = 60_000;
const MESSAGE_CONTENT = 1 << 15;
export const IDENTIFIES = 1000;

interface Session {
  root: string;
  /** The event numbered `s` is at index `s - 1`. */
  events: string[];
  socket?: WebSocket;
  leftAt?: number;
}

/** One bot's sessions. Each gets every event, and keeps them for a resume. */
export class DiscordSessions implements Sockets {
  readonly #sessions = new Map<string, Session>();
  readonly #counts = { identifies: 0, resumes: 0 };
  readonly #place: Place;

  constructor(place: Place) {
    this.#place = place;
    place.onHappened = (happened) => {
      for (const session of this.#living().values())
        this.#dispatch(session, ...dispatchOf(place, happened, session.root));
    };
  }

  #living(): Map<string, Session> {
    for (const [id, { leftAt = Number.POSITIVE_INFINITY }] of this.#sessions)
      if (leftAt < Date.now() - RESUMABLE_MS) this.#sessions.delete(id);
    return this.#sessions;
  }

  #dispatch({ events, socket }: Session, t: string, d: object): void {
    events.push(JSON.stringify({ op: 0, s: events.length + 1, t, d }));
    if (!socket?.isPaused) socket?.send(events.at(-1) as string);
  }

  #attach(id: string, session: Session, socket: WebSocket): void {
    session.socket?.terminate();
    this.#sessions.set(id, Object.assign(session, { socket, leftAt: undefined }));
    socket.on("close", (code) => {
      if (session.socket !== socket) return;
      Object.assign(session, { socket: undefined, leftAt: Date.now() });
      if (code === 1000 || code === 1001) this.#sessions.delete(id);
    });
  }

  identify(socket: WebSocket, intents: number, root: string): void {
    const place = this.#place;
    const { id, missing, identifies_left = IDENTIFIES } = place.team;
    if (intents & MESSAGE_CONTENT && missing.includes("MESSAGE_CONTENT")) return void socket.close(4014);
    if (identifies_left === 0) {
      place.change({ bot_token: `reset.${randomUUID()}` });
      return void socket.close(4004);
    }
    place.change({ identifies_left: identifies_left - 1 });
    this.#counts.identifies++;
    const [session_id, session] = [randomUUID(), { root, events: [] }];
    this.#attach(session_id, session, socket);
    this.#dispatch(session, "READY", {
      v: 10,
      user: userShape(place.bot),
      guilds: [{ id, unavailable: true }],
      session_id,
      resume_gateway_url: gatewayUrl(root),
    });
    this.#dispatch(session, "GUILD_CREATE", guildShape(place));
  }

  resume(socket: WebSocket, id: string, seq: number): void {
    const session = this.#living().get(id);
    if (!session) return void socket.send(JSON.stringify({ op: 9, d: false }));
    this.#counts.resumes++;
    this.#attach(id, session, socket);
    for (const event of session.events.slice(seq)) socket.send(event);
    this.#dispatch(session, "RESUMED", {});
  }

  disturb(fault: SocketFault): void {
    for (const { socket } of this.#sessions.values()) {
      if (fault === "drop") socket?.terminate();
      else if (fault === "silence") socket?.pause();
      else socket?.send(JSON.stringify(fault === "refresh" ? { op: 7, d: null } : { op: 9, d: false }));
    }
    if (fault === "invalidate") this.#sessions.clear();
  }

  counts() {
    return { ...this.#counts, sockets: [...this.#sessions.values()].filter(({ socket }) => socket).length };
  }
}

export const gatewayUrl = (root: string) => `${root.replace("http", "ws")}/discord/gateway`;

/** A socket says whose it is only when it identifies or resumes. */
export function serveGateway(
  socket: WebSocket,
  root: string,
  botOf: (token: string) => { place: Place; sockets: DiscordSessions } | undefined,
): void {
  socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: HEARTBEAT_MS } }));
  socket.on("message", (data) => {
    const { op, d } = parseFrame(String(data));
    if (op === 1) return socket.send(JSON.stringify({ op: 11 }));
    if (op !== 2 && op !== 6) return socket.close(4001);
    const bot = botOf(d?.token);
    if (!bot) socket.close(4004);
    else if (bot.place.team.offline) socket.terminate();
    else if (op === 2) bot.sockets.identify(socket, d.intents, root);
    else bot.sockets.resume(socket, d.session_id, d.seq);
  });
}

function parseFrame(text: string) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}
