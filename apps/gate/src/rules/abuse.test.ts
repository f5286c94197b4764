import { expect, test } from "vitest";
import { abuse } from "./abuse.ts";

test.each([
  [{}, undefined],
  [{ sameContent: 9 }, undefined],
  [{ sameContent: 10 }, "same_text_to_many"],
  [{ starts: 19, answered: 0 }, undefined],
  [{ starts: 20, answered: 1 }, "unanswered_starts"],
  [{ starts: 20, answered: 2 }, undefined],
  [{ starts: 30, answered: 3 }, undefined],
  [{ blocks: 4 }, undefined],
  [{ blocks: 5 }, "blocked_by_contacts"],
])("%j gives %s", (signals, reason) => {
  expect(abuse(signals)).toBe(reason);
});
