import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Switchboard, turnStream } from "@switchboard/client";
import { startSwitchboard } from "switchboard/testing";
import { createAgent } from "./agent.ts";

// The real service, with simulated people. To test with a model, give `createAgent` one from "ai/test".
const service = await startSwitchboard();
const sb = new Switchboard({ url: service.url, key: service.key });
const turns = turnStream(sb, createAgent(sb));
after(() => turns.drain().then(service.stop));

test("a burst of messages gets one answer", async () => {
  const ada = await service.person({ name: "Ada" });
  await ada.say("Hello");
  await ada.say("Are you there?");
  assert.equal((await ada.next()).text, "You said: Hello\nAre you there?");
});
