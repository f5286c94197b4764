import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";

export const KIB = 1024;
export const MIB = 1024 * KIB;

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

/** What the pages of messages and events that one process is reading or sending may hold together. */
export const MAX_PAGES_BYTES = 48 * MIB;
/** This much of each page is not counted, so large ones cannot crowd out ordinary ones. */
export const SMALL_PAGE_BYTES = 1 * MIB;
