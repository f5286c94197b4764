import fc from "fast-check";
import { expect, test } from "vitest";
import { standbyReason } from "./shared-settings.ts";

/** Why each gate stands by, oldest first. */
function reasons(settingsOfEach) {
  const peers = settingsOfEach.map((settings, index) => ({ id: `wrk_${index}`, settings }));
  return peers.map((self) =>
    standbyReason(
      "gate",
      self,
      peers.filter((peer) => peer !== self),
      { TELEGRAM_API_ROOT: { prefer: "majority" }, WHATSAPP_ENABLED: { prefer: "set" } },
    ),
  );
}

test("a changed address takes over once most workers have it", () => {
  const roots = (...values) => reasons(values.map((TELEGRAM_API_ROOT) => ({ TELEGRAM_API_ROOT })));
  expect(roots("old", "new")).toEqual([undefined, "TELEGRAM_API_ROOT"]);
  expect(roots("old", "new", "new")).toEqual(["TELEGRAM_API_ROOT", undefined, undefined]);
});

test("a change of key idles only a worker that missed a step", () => {
  const [old, ready, changed] = [["a"], ["a", "b"], ["b", "a"]].map(([SECRET_KEY, SECRET_KEY_PREVIOUS]) => ({
    SECRET_KEY,
    SECRET_KEY_PREVIOUS,
  }));
  expect(reasons([old, ready])).toEqual([undefined, undefined]);
  expect(reasons([ready, changed])).toEqual([undefined, undefined]);
  expect(reasons([old, changed])).toEqual(["SECRET_KEY", undefined]);
});

test("whatever the settings, some worker works", () => {
  const value = fc.constantFrom(null, "a", "b");
  const settings = fc.record({
    SECRET_KEY: value,
    S3_URL: value,
    WHATSAPP_API_ROOT: value,
    WHATSAPP_ENABLED: fc.boolean(),
  });
  const property = fc.property(fc.array(settings, { minLength: 1, maxLength: 6 }), (all) =>
    reasons(all).includes(undefined),
  );
  fc.assert(property, { seed: 1 });
});
