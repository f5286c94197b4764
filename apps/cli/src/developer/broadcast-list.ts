import { readFile } from "node:fs/promises";
import { parse } from "csv-parse/sync";
import { decode } from "../system/decode.ts";
import { errorCode } from "../system/error-code.ts";
import { CommandError } from "./command-error.ts";
import { readStdin } from "./input.ts";

const CSV = {
  delimiter: [",", ";", "\t"],
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  skip_records_with_empty_values: true,
};
const ADDRESS = /@|^ct_|^[A-Z]{2}\.\w+$|^[UW][A-Z0-9]{8,}$|^[\p{Cf}+(]*(\d[^\p{L}\d]*){5,}$/u;

export async function readList(path: string, column: string | undefined) {
  const unreadable = (error: unknown) => {
    throw new CommandError(
      `${path} cannot be read (${errorCode(error)}).`,
      "Give --to a file with an address on each line.",
    );
  };
  const text = path === "-" ? await readStdin() : decode(await readFile(path).catch(unreadable));
  let rows: string[][];
  try {
    rows = parse(text, CSV);
  } catch (error) {
    throw new CommandError(`${path} cannot be read. ${(error as Error).message}.`, "Mend that line.");
  }
  return addressesIn(
    rows.map((row) => row.map((cell) => cell.trim())),
    column,
  ).map((it) => (it.startsWith("ct_") ? { contact: it } : { address: it }));
}

/** A guess between two columns could write to a stranger, so only one that alone holds addresses is taken unasked. */
function addressesIn(rows: string[][], column: string | undefined): string[] {
  const [first = []] = rows;
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const all = Array.from({ length: width }, (_, index) => index);
  const found = column
    ? all.filter((index) => `${index + 1}` === column || first[index]?.toLowerCase() === column.trim().toLowerCase())
    : all.filter((index) => width === 1 || rows.some((row) => ADDRESS.test(row[index] ?? "")));
  const [index] = found;
  if (width > 0 && (index === undefined || found.length > 1)) {
    throw new CommandError(
      column ? `The list has no one column ${column}.` : "It is not clear which column of the list has the addresses.",
      "Give --column its heading or its number, counted from 1.",
    );
  }
  const cells = rows.map((row) => row[index ?? 0] ?? "");
  const hasHeading = !ADDRESS.test(cells[0] ?? "") && /\p{L}/u.test(cells[0] ?? "");
  return cells.slice(hasHeading ? 1 : 0);
}
