import { unwrap } from "../addresses.ts";
import type { Channel } from "../channel.ts";
import { skipUntil } from "../socket/cursor.ts";
import { identify } from "./identify.ts";
import { createOutbound } from "./outbound.ts";
import { abilities, planContent } from "./plan.ts";
import { createReceiving } from "./receiving.ts";
import { createWebApi } from "./web-api.ts";

export function createSlack(rootFor: (token: string) => string): Channel {
  const api = createWebApi(rootFor);
  return {
    traits: { typingLastsMs: 60_000, proofWaitMs: 10_000, threads: true, tellsBots: true },
    abilities,
    readAddress(address) {
      const id = unwrap(address).replace(/^@/, "").toUpperCase();
      if (!/^[UW][A-Z0-9]{2,29}$/.test(id)) return { problem: "must be a Slack member id, like U012AB3CD" };
      return { recipient: id, displayName: undefined, address: { user_id: id } };
    },
    link({ handle = "" }) {
      const [team, user] = handle.split("/");
      return `https://slack.com/app_redirect?team=${team}&channel=${user}`;
    },
    identify: (credentials, signal) => identify(api, credentials, signal),
    skipUntil,
    plan: planContent,
    ...createReceiving(api),
    ...createOutbound(api),
    close: () => api.agent.destroy(),
  };
}
