import fc from "fast-check";
import { expect, test } from "vitest";
import { isSigned, signedLink } from "./links.ts";

const runtime = { clock: { now: () => 1_000_000 }, config: { baseUrl: "http://x", secretKey: "k".repeat(32) } };
const link = { id: "file_1", ...Object.fromEntries(new URL(signedLink(runtime, "file_1")).searchParams) };
const opens = ({ id, ...query }) => isSigned(runtime, id, query);

const edited = (text) =>
  fc
    .tuple(fc.nat(text.length), fc.nat(2), fc.oneof(fc.constantFrom("", "0", "A", " ", "\n", "é"), fc.string()))
    .map(([at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut));

test("a download link opens as it was given, and with no change to any of its parts", () => {
  expect(opens(link)).toBe(true);
  const change = fc.oneof(
    ...Object.entries(link).map(([name, text]) => fc.tuple(fc.constant(name), edited(text))),
    fc.tuple(fc.constantFrom("expires", "signature"), fc.anything()),
  );
  const property = fc.property(change, ([name, value]) => {
    expect(opens({ ...link, [name]: value })).toBe(value === link[name]);
  });
  fc.assert(property, { seed: 11, numRuns: 1000 });
});
