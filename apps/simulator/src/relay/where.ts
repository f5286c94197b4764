import { badRequest } from "./errors.ts";
import type { Row } from "./model.ts";

type Value = string | number;
type Test = (row: Row) => boolean;

const APPLE_EPOCH_MS = Date.UTC(2001, 0, 1);
/** The database counts nanoseconds from 2001, and has 0 for no date. */
const appleDate = (ms: number | undefined) => (ms === undefined ? 0 : (ms - APPLE_EPOCH_MS) * 1e6);

const COLUMNS = new Map<string, (row: Row) => Value>([
  ["message.rowid", (row) => row.rowid],
  ["message.guid", (row) => row.guid],
  ["message.associated_message_guid", (row) => (row.tapback ? `p:0/${row.tapback.target}` : "")],
  ["message.is_delivered", (row) => Number(row.dateDelivered !== undefined || !row.isFromMe)],
  ["message.is_read", (row) => Number(row.dateRead !== undefined)],
  ["message.error", (row) => row.error],
  ["message.is_from_me", (row) => Number(row.isFromMe)],
  ["message.date", (row) => appleDate(row.dateCreated)],
  ["message.date_delivered", (row) => appleDate(row.dateDelivered)],
  ["message.date_read", (row) => appleDate(row.dateRead)],
  ["message.date_edited", (row) => appleDate(row.dateEdited)],
  ["message.date_retracted", () => 0],
]);

const COMPARISONS = new Map<string, (left: Value, right: Value) => boolean>([
  ["=", (left, right) => left === right],
  ["!=", (left, right) => left !== right],
  ["<>", (left, right) => left !== right],
  ["<", (left, right) => left < right],
  ["<=", (left, right) => left <= right],
  [">", (left, right) => left > right],
  [">=", (left, right) => left >= right],
]);

/** The real relay hands a statement to SQLite. This reads comparisons and IN, joined by AND, OR and brackets. */
export function parseWhere(statement: string, args: Record<string, unknown>): Test {
  const tokens: string[] = statement.match(/:\.\.\.\w+|:?[\w.]+|[<>!=]+|\S/g) ?? [];
  const refuse = (reason: string) => badRequest(`The simulator cannot run the statement "${statement}": ${reason}.`);
  const take = (word: string) => tokens[0]?.toUpperCase() === word && tokens.shift() !== undefined;
  const expect = (word: string) => {
    if (!take(word)) throw refuse(`expected ${word}`);
  };

  function anyOf(): Test {
    const tests = [allOf()];
    while (take("OR")) tests.push(allOf());
    return (row) => tests.some((test) => test(row));
  }

  function allOf(): Test {
    const tests = [condition()];
    while (take("AND")) tests.push(condition());
    return (row) => tests.every((test) => test(row));
  }

  function condition(): Test {
    if (take("(")) {
      const inner = anyOf();
      expect(")");
      return inner;
    }
    const column = COLUMNS.get(tokens.shift()?.toLowerCase() ?? "");
    if (!column) throw refuse(`its columns are ${[...COLUMNS.keys()].join(", ")}`);
    if (take("IN")) {
      expect("(");
      const list = values();
      while (take(",")) list.push(...values());
      expect(")");
      return (row) => list.some((value) => column(row) === like(column(row), value));
    }
    const compare = COMPARISONS.get(tokens.shift() ?? "");
    if (!compare) throw refuse(`its operators are IN ${[...COMPARISONS.keys()].join(" ")}`);
    const [value, ...more] = values();
    if (value === undefined || more.length > 0) throw refuse("a comparison takes one value");
    return (row) => compare(column(row), like(column(row), value));
  }

  function values(): Value[] {
    const token = tokens.shift() ?? "";
    if (/^\d+$/.test(token)) return [Number(token)];
    const [, spread, name = ""] = /^:(\.\.\.)?(\w+)$/.exec(token) ?? [];
    const given = spread ? args[name] : [args[name]];
    if (Array.isArray(given) && given.every((each) => typeof each === "string" || typeof each === "number"))
      return given;
    throw refuse(`"${token}" must be a whole number, a :name in args or a :...list in args`);
  }

  const test = anyOf();
  if (tokens.length > 0) throw refuse(`"${tokens[0]}" is unexpected`);
  return test;
}

/** SQLite converts a value to the type of the column. */
const like = (column: Value, value: Value) => (typeof column === "number" ? Number(value) : String(value));
