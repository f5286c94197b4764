import { DAY, HOUR, MINUTE } from "@switchboard/shared/contract/limits";
import { expect, test } from "vitest";
import { newContacts } from "./new-contacts.ts";

const now = Date.UTC(2027, 0, 1);
const limits = { hour: 15, day: 50, plan: 200 };
const spentAgo = (count, ms) => Array(count).fill(now - ms);

function judge({ ageDays = 100, spent = {}, ...more }) {
  const sender = { id: "snd_1", created_at: new Date(now - ageDays * DAY) };
  const start = { counted: false, warmsUp: true, limits, spent: { hour: [], day: [], plan: [], ...spent }, ...more };
  return newContacts({ now, sender, start })?.refusal;
}

function capacity(budget, facts) {
  let count = 0;
  while (count < 1000 && !judge({ ...facts, spent: { [budget]: spentAgo(count, MINUTE) } })) count++;
  return count;
}

test.each([
  [-1, 3, 10],
  [0, 3, 10],
  [3.5, 6, 20],
  [7, 9, 30],
  [14, 15, 50],
  [400, 15, 50],
])("a line %d days old may start %i an hour and %i a day, and its plan is whole", (ageDays, hour, day) => {
  expect(["hour", "day", "plan"].map((budget) => capacity(budget, { ageDays }))).toEqual([hour, day, 200]);
});

test("a sender of a channel without warm-up is full from the first day", () => {
  expect(capacity("day", { ageDays: 0, warmsUp: false })).toBe(50);
});

test("a cold line may always start one", () => {
  expect(capacity("hour", { ageDays: 0, limits: { ...limits, hour: 1 } })).toBe(1);
});

test("the wait lasts until enough starts have left the window, also after the limit was lowered", () => {
  const hour = [...spentAgo(2, 50 * MINUTE), ...spentAgo(1, 40 * MINUTE), ...spentAgo(14, MINUTE)];
  expect(judge({ spent: { hour } })).toMatchObject({ type: "new_contact_limit", sender: "snd_1", retry_after: 1200 });
});

test("of two used budgets, the slower sets the wait", () => {
  const hour = spentAgo(15, MINUTE);
  expect(judge({ spent: { hour, day: spentAgo(50, 2 * HOUR) } }).retry_after).toBe(22 * 3600);
  expect(judge({ spent: { hour, day: spentAgo(50, DAY - MINUTE) } }).retry_after).toBe(59 * 60);
});

test("a contact who has been counted passes a used budget", () => {
  expect(judge({ counted: true, spent: { hour: spentAgo(15, MINUTE) } })).toBeUndefined();
});
