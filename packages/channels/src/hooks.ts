import type { ActionOutcome } from "./channel.ts";

/** For a vendor that calls us, at `/hooks/<channel>/<sender id>`. */
export interface Hooks {
  /** Asks the vendor to call `url`. Safe to repeat. */
  subscribe(credentials: string, url: string, signal: AbortSignal): Promise<ActionOutcome>;
  /** What the sender's owner must give the vendor, besides the address, if we cannot. */
  verifyToken?(credentials: string): string;
  /** The answer to the vendor's GET, or nothing if it is not the vendor's. */
  handshake?(credentials: string, query: Record<string, unknown>): string | undefined;
  isGenuine(credentials: string, request: HookRequest): boolean;
  /** Cuts a genuine body into what is worth storing. Throws if it is not of the vendor's shape at all. */
  split(body: Buffer): Pushed[];
}

export interface HookRequest {
  headers: Record<string, string | string[] | undefined>;
  query: Record<string, unknown>;
  body: Buffer;
}

/** One address may be called for several senders. With neither id, a piece is for the sender in the address. */
export interface Pushed {
  vendorId?: string;
  vendorAccount?: string;
  /** JSON, which `receive` is given later. */
  payload: string;
}
