/** Someone who never pauses is still heard after this many windows. */
export const MAX_WINDOWS = 5;

export function burstEndsAt(firstAt: number, lastAt: number, windowMs: number): number {
  return Math.min(lastAt + windowMs, firstAt + MAX_WINDOWS * windowMs);
}

export interface SizeLimit {
  messages: number;
  bytes: number;
}

export const BURST_LIMIT: SizeLimit = { messages: 50, bytes: 256 * 1024 };
/** A turn can hold several bursts, since an interrupted one is carried over. */
export const TURN_LIMIT: SizeLimit = { messages: 500, bytes: 1024 * 1024 };

/** As many of the first items as fit, and always at least one. */
export function takeWithin<T extends { bytes: number }>(items: T[], limit: SizeLimit): T[] {
  let bytes = 0;
  return items.slice(0, limit.messages).filter((item, index) => {
    bytes += item.bytes;
    return index === 0 || bytes <= limit.bytes;
  });
}
