import { expect, test } from "vitest";
import { openSource } from "./sources.ts";

test("a socket acknowledges only what is committed, and reconnects from the committed cursor", async () => {
  const seen = [];
  async function* listen(_, { cursor }) {
    seen.push(`connected at ${cursor}`);
    try {
      yield { kind: "received", cursor: `${cursor}+` };
      seen.push("acknowledged");
      yield { kind: "unavailable", reason: "dropped" };
    } finally {
      seen.push("closed");
    }
  }
  const source = openSource({ kind: "socket", listen }, "token", new AbortController().signal);
  expect(await source.next({ cursor: "1" })).toMatchObject({ cursor: "1+" });
  expect(seen).toEqual(["connected at 1"]);
  expect(await source.next({ cursor: "1+" })).toMatchObject({ reason: "dropped" });
  await source.next({ cursor: "1+" });
  await source.close();
  expect(seen).toEqual(["connected at 1", "acknowledged", "closed", "connected at 1+", "closed"]);
});
