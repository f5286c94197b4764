import * as v from "valibot";

// A query string turns the offset's "+" into a space.
const SHAPE = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?Z|(?: ?([+-])| )(\d\d)(?::?(\d\d))?)$/i;

function toUtc(input: string): string | undefined {
  const match = SHAPE.exec(input.trim());
  if (!match) return undefined;
  const [, day, time, seconds = "00", fraction = "", sign = "+", hours = "00", minutes = "00"] = match;
  const local = `${day}T${time}:${seconds}.${fraction.padEnd(3, "0").slice(0, 3)}`;
  // `Date` would take 30 February for a day in March.
  if (new Date(`${local}Z`).toJSON() !== `${local}Z`) return undefined;
  const utc: string | null = new Date(`${local}${sign}${hours}:${minutes}`).toJSON();
  return utc && /^\d{4}-/.test(utc) ? utc : undefined;
}

const MESSAGE = "must be a date and time with an offset, such as 2027-03-01T09:00:00+01:00 or 2027-03-01T08:00:00Z";

/** A time that a client names, in any offset. It comes out in UTC. */
export const Instant = v.pipe(
  v.string(MESSAGE),
  v.metadata({ format: "date-time" }),
  v.check((input) => toUtc(input) !== undefined, MESSAGE),
  v.transform((input) => toUtc(input) ?? input),
);
