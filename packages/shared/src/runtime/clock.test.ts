import fc from "fast-check";
import { expect, test } from "vitest";
import { iso } from "./clock.ts";

test("a time is written as Date writes it, whether or not its second was seen before", () => {
  const property = fc.property(fc.date({ noInvalidDate: true }), fc.nat(999), (date, ms) => {
    expect(iso(date)).toBe(date.toISOString());
    const neighbour = new Date(date).setUTCMilliseconds(ms);
    if (!Number.isNaN(neighbour)) expect(iso(neighbour)).toBe(new Date(neighbour).toISOString());
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
