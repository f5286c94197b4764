/** The time that the product's rules go by, passed into SQL too. Deadlines and leases use real time. */
export interface Clock {
  now(): number;
}

export const systemClock: Clock = { now: Date.now };

let lastMs = 0;
let lastText = new Date(0).toISOString();

/** ISO 8601 in UTC. A batch asks for the same instant many times, so the last answer is kept. */
export function iso(time: number | Date): string {
  const ms = typeof time === "number" ? time : time.getTime();
  if (ms !== lastMs) {
    lastMs = ms;
    lastText = new Date(ms).toISOString();
  }
  return lastText;
}
