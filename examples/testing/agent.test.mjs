// node --test examples/testing/agent.test.mjs
// With SWITCHBOARD_IMAGE set to an image's name, the same tests run against containers.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startSwitchboard } from "switchboard/testing";
import { startAgent } from "./agent.mjs";

const image = process.env.SWITCHBOARD_IMAGE;

describe("the drinks agent", () => {
  let switchboard;
  let agent;

  before(async () => {
    switchboard = image ? await (await import("./containers.mjs")).startInContainers(image) : await startSwitchboard();
    // A container cannot reach this machine's loopback.
    const network = image ? { listenOn: "0.0.0.0", reachedAs: "host.docker.internal" } : {};
    agent = await startAgent({ url: switchboard.url, key: switchboard.key, ...network });
  });

  after(async () => {
    await switchboard?.stop();
    agent?.stop();
  });

  test("asks what a person wants, and takes the order", async () => {
    const ada = await switchboard.person({ name: "Ada" });
    await ada.say("Good morning");
    assert.equal((await ada.next()).text, "Tea or coffee?");
    await ada.say("TEA, please");
    assert.equal((await ada.next()).text, "One tea, coming up.");
  });

  test("answers a photo, which has no text", async () => {
    const grace = await switchboard.person({ name: "Grace" });
    await grace.act({ photo: true });
    assert.equal((await grace.next()).text, "Tea or coffee?");
  });
});
