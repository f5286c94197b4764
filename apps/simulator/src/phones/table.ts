import type { World } from "../world/world.ts";

/** Rows by key, in the order first set, that outlive a restart. A row is JSON, and is replaced rather than altered. */
export class Table<Row> {
  readonly #world: World;
  readonly name: string;

  constructor(world: World, name: string) {
    this.#world = world;
    this.name = name;
  }

  get size(): number {
    return this.#world.tables.get(this.name)?.rows.size ?? 0;
  }

  /** Counts the changes since the start. */
  get revision(): number {
    return this.#world.tables.get(this.name)?.revision ?? 0;
  }

  get(key: string | number): Row | undefined {
    return this.#world.tables.get(this.name)?.rows.get(String(key)) as Row | undefined;
  }

  all(): Row[] {
    return [...(this.#world.tables.get(this.name)?.rows.values() ?? [])] as Row[];
  }

  set(key: string | number, row: Row): Row {
    this.#world.commit({ type: "row", table: this.name, key: String(key), row });
    return row;
  }

  delete(key: string | number): void {
    this.#world.commit({ type: "row", table: this.name, key: String(key) });
  }
}
