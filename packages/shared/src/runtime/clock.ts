/** The time that the product's rules go by, passed into SQL too. Deadlines and leases use real time. */
export interface Clock {
  now(): number;
}

export const systemClock: Clock = { now: Date.now };

const MILLISECONDS = Array.from({ length: 1000 }, (_, ms) => `${String(ms).padStart(3, "0")}Z`);
const secondTexts = new Map<number, string>();

/** ISO 8601 in UTC. `toISOString` is slow enough to show in a profile, so it is asked once for each second. */
export function iso(time: number | Date): string {
  const ms = typeof time === "number" ? Math.floor(time) : time.getTime();
  const second = Math.floor(ms / 1000);
  let text = secondTexts.get(second);
  if (text === undefined) {
    text = new Date(ms).toISOString().slice(0, -"000Z".length);
    if (secondTexts.size === 256) secondTexts.clear();
    secondTexts.set(second, text);
  }
  return text + MILLISECONDS[ms - second * 1000];
}
