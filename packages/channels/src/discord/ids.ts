// An id is a 64-bit number that begins with its time.

const EPOCH = 1_420_070_400_000;

export function snowflake(value: unknown): string {
  if (typeof value !== "string" || !/^\d{1,20}$/.test(value)) throw new TypeError("An id is not a snowflake");
  return value;
}

/** Below every id that was made after this time. */
export const idAt = (ms: number) => String(BigInt(Math.max(0, Math.floor(ms) - EPOCH)) << 22n);

export const compareIds = (a: string, b: string) => a.length - b.length || (a < b ? -1 : Number(a > b));

/** A channel's id looks like a user's, so as a recipient it has a mark. */
export const groupRecipient = (channel: string) => `#${channel}`;
export const channelIn = (recipient: string) => (recipient.startsWith("#") ? recipient.slice(1) : undefined);

export const madeAt = (id: unknown) => Math.floor(Number(id) / 2 ** 22) + EPOCH;
