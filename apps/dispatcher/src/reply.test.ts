import { storable } from "@switchboard/shared/contract/json";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readReply } from "./reply.ts";

test("any reply gives sends or a refusal, and Postgres can store either", () => {
  const text = fc.oneof(
    fc.constantFrom("\0", "\ud800", "😀".repeat(150), `a${"😀".repeat(150)}`),
    fc.string({ unit: "binary" }),
  );
  const name = fc.oneof(fc.constantFrom("type", "text", "format", "__proto__"), text);
  const extra = fc.dictionary(name, fc.oneof(text, fc.jsonValue({ maxDepth: 2 })), { maxKeys: 1 });
  const piece = fc.oneof(
    text,
    extra.map((fields) => ({ type: "text", text: "A", ...fields })),
  );
  const property = fc.property(fc.oneof(piece, fc.array(piece, { minLength: 1, maxLength: 3 })), (reply) => {
    const read = readReply({ body: Buffer.from(JSON.stringify({ reply })), truncated: false }, () => "msg_1");
    expect(read.sends).toHaveLength(read.invalid ? 0 : [reply].flat().length);
    expect(read).toEqual(storable(read));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
