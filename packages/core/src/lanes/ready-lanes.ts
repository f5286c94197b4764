import { groupBy } from "@switchboard/shared/util/collections";
import type { Lane } from "./names.ts";

export interface Slots {
  total: number;
  perApp: number;
  perTarget(target: string): number;
}

/** Past this many names for one target, the rest wait in Postgres for a sweep. */
export const WAITING_PER_TARGET = 2000;

interface Target {
  waiting: Map<string, Lane>;
  running: number;
  overflowed: boolean;
}

interface App {
  targets: Map<string, Target>;
  running: number;
}

/** The lanes that one worker knows to be due, and which of them it has room to start. */
export class ReadyLanes {
  readonly #slots: Slots;
  readonly #onBacklog: () => void;
  readonly #apps = new Map<string, App>();
  #running = 0;

  /** `onBacklog` is called when a target has run out of names here but has more in Postgres. */
  constructor(slots: Slots, onBacklog: () => void) {
    this.#slots = slots;
    this.#onBacklog = onBacklog;
  }

  hasRoom(): boolean {
    return this.#running < this.#slots.total;
  }

  offer(lane: Lane): void {
    const target = this.#targetOf(lane);
    // Without its token, a reserved lane could not be claimed for some seconds.
    if (!lane.reservation && target.waiting.get(lane.name)?.reservation) return;
    if (target.waiting.size < WAITING_PER_TARGET) target.waiting.set(lane.name, lane);
    if (target.waiting.size === WAITING_PER_TARGET) target.overflowed = true;
  }

  /** Puts the longest-due lanes first, so that a dead worker's do not wait out a backlog. */
  offerOldest(lanes: Lane[]): void {
    for (const oldest of groupBy(lanes, ({ target }) => target).values()) {
      const target = this.#targetOf(oldest[0]);
      const known = target.waiting;
      target.waiting = new Map();
      for (const lane of [...oldest, ...known.values()]) this.offer(lane);
    }
  }

  /** The targets that have at least this many names waiting. */
  crowded(size: number): string[] {
    const targets = [...this.#apps.values()].flatMap((app) => [...app.targets]);
    const full = targets.filter(([, { waiting }]) => waiting.size >= size);
    // A sweep reads few of theirs, so there may be more in Postgres.
    for (const [, target] of full) target.overflowed = true;
    return full.map(([id]) => id);
  }

  /** Takes a slot for each lane that can start now, apps in turn. Each is given back with `release`. */
  take(): Lane[] {
    const taken: Lane[] = [];
    let turns = [...this.#apps].map(([id, app]) => ({ id, app, lanes: this.#startable(app) }));
    while (turns.length > 0 && this.hasRoom()) {
      turns = turns.filter(({ id, app, lanes }) => {
        const lane = this.hasRoom() ? lanes.next().value : undefined;
        if (!lane) return false;
        taken.push(lane);
        moveToEnd(this.#apps, id, app);
        return true;
      });
    }
    return taken;
  }

  /** Takes a slot for a lane that is not offered, if that keeps no other waiting. */
  takeSpare(lane: Lane): boolean {
    const app = this.#apps.get(lane.app_id);
    const known = app?.targets.get(lane.target);
    const isFull =
      (app?.running ?? 0) >= this.#slots.perApp || (known?.running ?? 0) >= this.#slots.perTarget(lane.target);
    if (!this.hasRoom() || isFull || known?.waiting.size) return false;
    this.#targetOf(lane).running++;
    (this.#apps.get(lane.app_id) as App).running++;
    this.#running++;
    return true;
  }

  release(lane: Lane): void {
    const app = this.#apps.get(lane.app_id);
    const target = app?.targets.get(lane.target);
    if (!app || !target) return;
    this.#running--;
    app.running--;
    target.running--;
    if (target.running === 0 && target.waiting.size === 0) app.targets.delete(lane.target);
    if (app.targets.size === 0) this.#apps.delete(lane.app_id);
  }

  /** Whether another lane could use this lane's slot. */
  isWanted(lane: Lane): boolean {
    const app = this.#apps.get(lane.app_id);
    if (!app || !this.hasRoom() || app.running >= this.#slots.perApp) return true;
    return (app.targets.get(lane.target)?.waiting.size ?? 0) > 0;
  }

  waiting(): Lane[] {
    const targets = [...this.#apps.values()].flatMap((app) => [...app.targets.values()]);
    return targets.flatMap((target) => [...target.waiting.values()]);
  }

  #targetOf(lane: Lane): Target {
    const app = this.#apps.get(lane.app_id) ?? { targets: new Map(), running: 0 };
    const target = app.targets.get(lane.target) ?? { waiting: new Map(), running: 0, overflowed: false };
    this.#apps.set(lane.app_id, app);
    app.targets.set(lane.target, target);
    return target;
  }

  *#startable(app: App): Generator<Lane, undefined> {
    // The loop meets a target again after moving it to the end, which gives each its turn.
    for (const [id, target] of app.targets) {
      if (app.running >= this.#slots.perApp) return;
      const lane = target.waiting.values().next().value;
      if (!lane || target.running >= this.#slots.perTarget(id)) continue;
      target.waiting.delete(lane.name);
      this.#running++;
      app.running++;
      target.running++;
      moveToEnd(app.targets, id, target);
      if (target.overflowed && target.waiting.size === 0) {
        target.overflowed = false;
        this.#onBacklog();
      }
      yield lane;
    }
  }
}

function moveToEnd<T>(map: Map<string, T>, key: string, value: T): void {
  map.delete(key);
  map.set(key, value);
}
