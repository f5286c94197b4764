// What vendors' webhooks look like to the api.

export interface HookRequest {
  headers: Record<string, string | string[] | undefined>;
  query: Record<string, unknown>;
  body: Buffer;
}

/** One address may be called for several senders. With neither id, a piece is for the sender in the address. */
export interface Pushed {
  vendorId?: string;
  vendorAccount?: string;
  /** JSON, which the channel's `source` is given later. */
  payload: string;
}
