import { PassThrough } from "node:stream";
import { MIB } from "@switchboard/shared/contract/limits";
import { expect, onTestFinished, test, vi } from "vitest";
import { SMALL_BODY_BYTES, WHOLE_BODY_MS } from "../limits.ts";
import { createBodyReader } from "./whole-body.ts";

/** A body that is being read, with `outcome`: its text, or the refusal's message. */
function reading(read = createBodyReader(), maxBytes = MIB) {
  const body = Object.assign(new PassThrough(), { headers: {} });
  return Object.assign(body, { outcome: read(body, maxBytes).then(String, ({ refusal }) => refusal.message) });
}

test.each([1, 7, 400])("chunks of %i bytes come out as they went in, up to the limit", async (size) => {
  const text = Array.from({ length: 500 }, (_, index) => index).join();
  const body = reading(createBodyReader(), text.length);
  for (let at = 0; at < text.length; at += size) body.write(text.slice(at, at + size));
  expect(await body.end().outcome).toBe(text);
});

test("a body of no stated length is refused at the byte past the limit", async () => {
  const body = reading();
  body.write(Buffer.alloc(MIB));
  body.write("!");
  expect(await body.outcome).toBe("The body is larger than 1 MiB.");
});

test("a trickle does not put the deadline off", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const body = reading();
  for (let step = 0; step < 3; step++) {
    body.write(" ");
    await vi.advanceTimersByTimeAsync(WHOLE_BODY_MS / 3);
  }
  expect(await body.outcome).toBe("The body did not arrive within 30 seconds.");
});

test("large bodies share their room and give it back, and small ones need none", async () => {
  const read = createBodyReader(100);
  const [large, small] = ["a".repeat(SMALL_BODY_BYTES + 100), "a".repeat(SMALL_BODY_BYTES)];
  const holder = reading(read);
  holder.write(large);
  expect(await reading(read).end(`${small}a`).outcome).toBe("The service is briefly unavailable.");
  expect(await reading(read).end(small).outcome).toBe(small);
  expect(await holder.destroy().outcome).toBe("The request was cut off.");
  for (let turn = 0; turn < 2; turn++) expect(await reading(read).end(large).outcome).toBe(large);
});
