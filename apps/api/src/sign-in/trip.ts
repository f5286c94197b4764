import { randomBytes } from "node:crypto";
import type { Config } from "@switchboard/shared/config/config";
import { MINUTE } from "@switchboard/shared/contract/limits";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { FastifyReply, FastifyRequest } from "fastify";
import { basePath, defineCookie } from "./cookies.ts";
import type { Challenge } from "./protocol.ts";

const TRIP_MS = 15 * MINUTE;
/** With the rest of a trip, sealed, this fits the 4 KB of a cookie. */
const MAX_NEXT = 1000;
export const HOME = "/admin/";

const cookie = defineCookie("switchboard_sign_in", "/admin/sign-in", TRIP_MS);

/** One browser's way to a provider and back. Its cookie holds it, so any api can finish it and none stores it. */
export interface Trip extends Challenge {
  provider: string;
  next: string;
  expiresAt: number;
}

const random = () => randomBytes(32).toString("base64url");

export function beginTrip(
  { vault, clock, config }: Runtime,
  reply: FastifyReply,
  provider: string,
  next: string,
): Trip {
  const trip = {
    provider,
    next,
    state: random(),
    nonce: random(),
    verifier: random(),
    expiresAt: clock.now() + TRIP_MS,
  };
  cookie.set(config, reply, vault.seal(JSON.stringify(trip)));
  return trip;
}

/** The trip that a provider's answer belongs to. An answer to another leaves this browser's own alone. */
export function endTrip(
  { vault, clock, config }: Runtime,
  request: FastifyRequest,
  reply: FastifyReply,
  answer: Pick<Trip, "provider"> & { state: string | null },
): Trip | undefined {
  let trip: Trip;
  try {
    trip = JSON.parse(vault.open(cookie.read(request) ?? ""));
  } catch {
    return undefined;
  }
  if (trip.provider !== answer.provider || trip.state !== answer.state) return undefined;
  cookie.clear(config, reply);
  return trip.expiresAt > clock.now() ? trip : undefined;
}

/** `next` if it is a page of the dashboard, with or without BASE_URL's path, and otherwise the first page. */
export function ownPage(config: Config, next: unknown): string {
  const origin = "http://dashboard.invalid";
  if (typeof next !== "string" || !next.startsWith("/") || !URL.canParse(next, origin)) return HOME;
  const url = new URL(next, origin);
  const base = basePath(config);
  const path = url.pathname.startsWith(`${base}/admin`) ? url.pathname.slice(base.length) : url.pathname;
  const page = path + url.search + url.hash;
  const isPage = /^\/admin(\/|$)/.test(path) && !/^\/admin\/+(api|sign-in)(\/|$)/.test(path) && !path.includes("%");
  return url.origin === origin && isPage && page.length <= MAX_NEXT ? page : HOME;
}
