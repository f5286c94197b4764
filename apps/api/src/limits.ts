import { KIB, MIB, MINUTE, SECOND } from "@switchboard/shared/contract/limits";

/** The request line counts too. */
export const MAX_HEADER_BYTES = 16 * KIB;
/** From a request's first byte to the end of its headers. */
export const HEADERS_MS = 10 * SECOND;
/** For a body that is held in memory. */
export const WHOLE_BODY_MS = 30 * SECOND;
/** For any request to arrive, an upload or a streamed text included. */
export const REQUEST_MS = 5 * MINUTE;
/** Above the minute for which load balancers keep a connection, so that they are the ones to close it. */
export const IDLE_MS = 72 * SECOND;
/** How long a client that was answered early may go on writing before it is hung up on. */
export const LINGER_MS = 5 * SECOND;

/** What the bodies still arriving at one process may hold together. */
export const MAX_ARRIVING_BYTES = 128 * MIB;
/** This much of each body is not counted, so large ones cannot crowd out ordinary requests. */
export const SMALL_BODY_BYTES = 64 * KIB;

export const MAX_CONNECTIONS = 15_000;

/** Waits at one process, sized for a heap of 256 MB. Once it is `crowded`, an app may hold only a `few`. */
export const WAITS = { perKey: 1500, perApp: 2000, crowded: 3000, few: 10, perProcess: 4000 };
/** About what a wait weighs, so it counts once more for each of these that its body holds. */
export const WAIT_BYTES = 32 * KIB;

/** Health checks, pages and the dashboard's files, by network. Past it, each connection has its own few a minute. */
export const OPEN_REQUESTS_PER_MINUTE = 6000;
export const OPEN_REQUESTS_PER_CONNECTION = 30;

/** Genuine calls to one sender's hook. Meta makes about four for each message, and sends 80 messages a second. */
export const HOOKS_PER_MINUTE = 60_000;
export const REFUSED_HOOKS_PER_MINUTE = 300;
