import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readList } from "./broadcast-list.ts";

async function read(text, column) {
  const folder = await mkdtemp(join(tmpdir(), "switchboard-list-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "list.csv"), text);
  return (await readList(join(folder, "list.csv"), column)).map(({ address }) => address);
}

test.each([
  ["+15555550100\r\n\r\n+15555550101,\n"],
  ["+15555550100\t12\n+15555550101\t7"],
  ['\uFEFFName,Phone\n"Lovelace, Ada",+15555550100\nBob, +15555550101'],
  ["Teléfono\r+15555550100\r+15555550101"],
  ["Id;Phone\n100200;+15555550100\n100201;+15555550101", "phone"],
  ["a@example.com,+15555550100\nb@example.com,+15555550101", "2"],
])("%j is a list of two", async (text, column = undefined) => {
  expect(await read(text, column)).toEqual(["+15555550100", "+15555550101"]);
});

test.each([
  ["100200,+15555550100", undefined, /which column/],
  ["Phone\n+15555550100", "mobile", /no one column mobile/],
  ['+15555550100\n"+15555550101', undefined, /line 2/],
])("%j is refused", (text, column, message) => expect(read(text, column)).rejects.toThrow(message));
