import { REPLICAS, ROLES } from "../cluster/cluster.ts";
import type { Random } from "../random.ts";

/** How long each kind lasts, in milliseconds. For what is killed, that is the time until it is started again. */
const DURATIONS = {
  kill: [0, 3000],
  term: [0, 1000],
  // Either side of a worker's 9 s lease. A long one may outlast the 15 s, so that a thaw cannot pass for a takeover.
  // A short one may or may not outlast a replica's lease.
  "freeze-short": [1000, 6000],
  "freeze-long": [11_000, 19_000],
  "redis-empty": [0, 0],
  "redis-kill": [500, 4000],
  "postgres-kill": [200, 3000],
  "postgres-stop": [200, 6000],
  "telegram-429": [1000, 3000],
  "telegram-5xx": [500, 2000],
  "telegram-refuse": [1000, 4000],
  "telegram-lose": [500, 2000],
  "telegram-hang": [500, 2000],
  "socket-drop": [0, 0],
  "socket-invalidate": [0, 0],
  "socket-offline": [1000, 5000],
  "webhook-500": [1000, 3000],
  "webhook-hang": [500, 2000],
  "webhook-reset": [1000, 3000],
} as const;

type Kind = keyof typeof DURATIONS;

const KINDS = Object.keys(DURATIONS) as Kind[];
const PROCESS_KINDS: Kind[] = ["kill", "term", "freeze-short", "freeze-long"];
/** Each send that these meet ends as unknown, which excuses it from some checks. So they never meet all. */
const SPOILING_KINDS: Kind[] = ["telegram-5xx", "telegram-lose", "telegram-hang"];

export interface PlannedFault {
  kind: Kind;
  target: string;
  /** From the start of the traffic. */
  atMs: number;
  durationMs: number;
  /** For a mock: the share of calls that fail, and how long one hangs. */
  share: number;
  hangMs: number;
}

interface Card {
  kind: Kind;
  /** A role, `replica`, a server or a mock. */
  on: string;
}

/** Every kind on everything that it applies to. Each kind comes once before any comes again, for a short run's sake. */
function deal(random: Random): Card[] {
  const roles = random.shuffled(ROLES);
  const round = (shift: number) =>
    PROCESS_KINDS.map((kind, index) => ({ kind, on: roles[(index + shift) % roles.length] ?? "" }));
  const others = KINDS.filter((kind) => !PROCESS_KINDS.includes(kind)).map((kind) => ({ kind, on: familyOf(kind) }));
  const replicas = PROCESS_KINDS.map((kind) => ({ kind, on: "replica" }));
  const rest = random.shuffled([1, 2, 3].flatMap(round));
  // Spread out, since a dozen process faults in a row would leave little running.
  return random.shuffled([...round(0), ...replicas, ...others, ...rest.splice(0, 5)]).concat(rest);
}

const familyOf = (kind: string) => kind.replace(/-.*/, "");

interface Wanted {
  count: number;
  /** From one fault to the next, on average. */
  gapMs: number;
  /** Kinds (`freeze-long`) or families (`freeze`), each with a role if wanted (`kill:gate`). */
  only?: string[];
}

export function planFaults(random: Random, { count, gapMs, only }: Wanted): PlannedFault[] {
  const matches = ({ kind, on }: Card, name: string) =>
    [kind, familyOf(kind)].some((it) => name === it || name === `${it}:${on}`);
  const all = deal(random);
  const unknown = only?.find((name) => !all.some((card) => matches(card, name)));
  if (unknown !== undefined) throw new RangeError(`There is no fault "${unknown}". The kinds: ${KINDS.join(", ")}.`);

  const cards: Card[] = [];
  while (cards.length < count)
    cards.push(...deal(random).filter((card) => only?.some((name) => matches(card, name)) ?? true));

  const turns = new Map<string, number>();
  return cards.slice(0, count).map(({ kind, on }, index) => {
    const processes = on === "replica" ? REPLICAS : ROLES.includes(on) ? 2 : 0;
    const turn = (turns.get(on) ?? random.between(0, 5)) + 1;
    turns.set(on, turn);
    const [shortest, longest] = DURATIONS[kind];
    // Some hangs outlast the caller's timeout: 10 s for a webhook, 20 s for a send.
    const isFarFromEnd = (count - index) * gapMs > 22_000;
    const longHangMs = on === "telegram" && isFarFromEnd ? 22_000 : 11_000;
    return {
      kind,
      target: processes > 0 ? `${on}-${1 + (turn % processes)}` : on,
      atMs: index * gapMs + random.between(gapMs / 3, gapMs),
      durationMs: random.between(shortest, longest),
      share: random.chance(0.5) && !SPOILING_KINDS.includes(kind) ? 1 : 0.1,
      hangMs: random.chance(0.5) ? longHangMs : 3000,
    };
  });
}
