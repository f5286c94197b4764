/** The time that the product's rules go by, passed into SQL too. Deadlines and leases use real time. */
export interface Clock {
  now(): number;
}

export const systemClock: Clock = { now: Date.now };

let minuteStart = 0;
let minuteText = "1970-01-01T00:00:";

/** ISO 8601 in UTC. `toISOString` is slow enough to show in a profile, so it is asked once a minute. */
export function iso(time: number | Date): string {
  const ms = typeof time === "number" ? Math.floor(time) : time.getTime();
  if (!(ms >= minuteStart && ms < minuteStart + 60_000)) {
    minuteText = new Date(ms).toISOString().slice(0, -"00.000Z".length);
    minuteStart = Math.floor(ms / 60_000) * 60_000;
  }
  const digits = String(100_000 + ms - minuteStart);
  return `${minuteText}${digits.slice(1, 3)}.${digits.slice(3)}Z`;
}
