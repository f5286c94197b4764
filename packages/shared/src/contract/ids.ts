import { encodeTime, incrementBase32, monotonicFactory } from "ulid";
import * as v from "valibot";

type Prefix =
  | "acct"
  | "app"
  | "key"
  | "snd"
  | "ct"
  | "conv"
  | "msg"
  | "evt"
  | "we"
  | "dlv"
  | "req"
  | "turn"
  | "tpl"
  | "inv"
  | "file"
  | "alw"
  | "usr"
  | "minv"
  | "aud"
  | "bc"
  | "rcp"
  | "wrk";
export type Id<P extends Prefix> = `${P}_${string}`;

// By default ulid asks the system for each random character, which costs more than storing the row.
const randomBytes = new Uint8Array(4096);
let used = randomBytes.length;
function pooledRandom(): number {
  if (used === randomBytes.length) {
    crypto.getRandomValues(randomBytes);
    used = 0;
  }
  return (randomBytes[used++] ?? 0) / 256;
}

let nextUlid = monotonicFactory(pooledRandom);

/** Lets ids follow a clock that has been set back, as they otherwise never do. */
export function restartIds(): void {
  nextUlid = monotonicFactory(pooledRandom);
}

/** Ids made by one process sort in the order they were made. */
export function newId<P extends Prefix>(prefix: P, now = Date.now()): Id<P> {
  return `${prefix}_${nextUlid(now)}`;
}

/** An id above `last`, even if that came from a process whose clock runs ahead. */
export function idAfter<P extends Prefix>(prefix: P, last: string, now: number): Id<P> {
  const id = newId(prefix, now);
  if (id > last) return id;
  // Not simply `last` plus one: its writer may have given that very id to another log.
  return `${prefix}_${incrementBase32(last.slice(prefix.length + 1, -8))}${id.slice(-8)}`;
}

/** What the ids made at `time` begin with, after their prefix. */
export const timePart = (time: number) => encodeTime(time);

export function idSchema<P extends Prefix>(prefix: P) {
  const message = `must be an id: ${prefix}_ and 26 capitals or digits`;
  const shape = new RegExp(`^${prefix}_[0-9A-HJKMNP-TV-Z]{26}$`);
  // A copied id often brings a space or a line break along.
  const schema = v.pipe(v.string(message), v.trim(), v.regex(shape, message));
  return schema as unknown as v.GenericSchema<string, Id<P>>;
}
