import { decodeTime } from "ulid";
import * as v from "valibot";
import { expect, test, vi } from "vitest";
import { idSchema } from "./ids.ts";

const NOW = Date.UTC(2026, 0, 1);

/** The module as another process has it, with a generator of its own. */
function inNewProcess() {
  vi.resetModules();
  return import("./ids.ts");
}

test("an id is its prefix and a ULID of the time given", async () => {
  const id = (await inNewProcess()).newId("msg", NOW);
  expect(id).toMatch(/^msg_[0-9A-Z]{26}$/);
  expect(decodeTime(id.slice(4))).toBe(NOW);
});

test("one process's ids rise, within a millisecond and when its clock steps back", async () => {
  const { newId } = await inNewProcess();
  const ids = Array.from({ length: 3000 }, (_, index) => newId("msg", NOW + Math.floor(index / 3) - (index % 7)));
  expect([...new Set(ids)].sort()).toEqual(ids);
});

test("the random part stays random after the pool of bytes is used up", async () => {
  const { newId } = await inNewProcess();
  const tails = Array.from({ length: 1000 }, (_, index) => newId("msg", NOW + index).slice(-16));
  expect(new Set(tails).size).toBe(1000);
});

test("idAfter goes by the clock when that is past the last id, or there is none", async () => {
  const { idAfter } = await inNewProcess();
  const first = idAfter("evt", "", NOW);
  expect([first, idAfter("evt", first, NOW + 5)].map((id) => decodeTime(id.slice(4)))).toEqual([NOW, NOW + 5]);
});

test("idAfter passes an id from a clock that runs ahead, carrying if it must", async () => {
  const ahead = (await inNewProcess()).newId("evt", NOW + 60_000);
  const { idAfter } = await inNewProcess();
  for (const last of [ahead, ahead.slice(0, -16) + "Z".repeat(16)]) {
    const id = idAfter("evt", last, NOW);
    expect(id > last).toBe(true);
    expect(v.is(idSchema("evt"), id)).toBe(true);
  }
});

test("idAfter does not repeat an id that another log has", async () => {
  const ahead = await inNewProcess();
  const [inThisLog, inAnotherLog] = [ahead.newId("evt", NOW + 1), ahead.newId("evt", NOW + 1)];
  expect((await inNewProcess()).idAfter("evt", inThisLog, NOW)).not.toBe(inAnotherLog);
});

const ULID = "01ARZ3NDEKTSV4RRFFQ69G5FAV";

test.each([`conv_${ULID}`, ULID, `msg_${ULID.toLowerCase()}`, `msg_${ULID}0`, `msg_${ULID}\nx`, "msg_", 42, null])(
  "%j is not a message's id",
  (input) => {
    expect(v.safeParse(idSchema("msg"), input).issues).toMatchObject([
      { message: "must be an id: msg_ and 26 capitals or digits" },
    ]);
  },
);
