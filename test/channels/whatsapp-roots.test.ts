import { parseSettings } from "@switchboard/channels/settings";
import { rootFor } from "@switchboard/channels/whatsapp/roots";
import { startSimulator } from "@switchboard/simulator";
import { expect, onTestFinished, test } from "vitest";
import { simulatorCall } from "../support/person.ts";

// Only the choice is tested, so that no mistake in it can make a test call Meta.
const apiRoot = parseSettings({}).values.WHATSAPP_API_ROOT;
const REAL_TOKEN = `EAAG${"ZBx9Qk7".repeat(28)}`;

test("by default a simulated number goes to the simulator or nowhere, and a real one to Meta", async () => {
  const simulator = await startSimulator({ port: 0 });
  onTestFinished(() => simulator.stop());
  const { access_token } = await simulatorCall(simulator.url, "POST", "/numbers", {});
  const simulatorRoot = `${simulator.url}/graph/v25.0`;
  const rootsFor = (roots) => [access_token, "renewed", REAL_TOKEN].map((token) => rootFor(roots, token));

  expect(rootsFor({ apiRoot, simulatorRoot })).toEqual([simulatorRoot, simulatorRoot, apiRoot]);
  expect(rootsFor({ apiRoot })).toEqual([undefined, apiRoot, apiRoot]);
  const chosen = "http://127.0.0.1:9/graph";
  expect(rootsFor({ apiRoot: chosen, simulatorRoot })).toEqual([chosen, chosen, chosen]);
});
