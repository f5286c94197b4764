import type { Queryable } from "./database.ts";

/** One of the SQL functions that lie in `.sql` files beside their callers, and its arguments. */
export type Call = [name: string, ...args: unknown[]];

/** One statement that makes these calls in order. Each sees what those before it wrote. */
export function selectCalls(sql: Queryable, calls: Call[]) {
  const values: unknown[] = [];
  const list = calls.map(([name, ...args]) => `${name}(${args.map((arg) => `$${values.push(arg)}`).join(", ")})`);
  return sql.unsafe(`select ${list.join(", ")}`, values as never[], { prepare: true }).values();
}

export async function callFunction<T>(sql: Queryable, ...call: Call): Promise<T> {
  return (await selectCalls(sql, [call]))[0]?.[0];
}

const TIME_COLUMN = /(_at|_until|_since|^signals_from)$/;

/** A row that a function gave as JSON, with its times as the driver would have given them. */
export function withDates<Row>(row: Row): Row {
  for (const name in row) {
    const value = row[name];
    if (typeof value === "string" && value[10] === "T" && TIME_COLUMN.test(name)) row[name] = new Date(value) as never;
  }
  return row;
}
