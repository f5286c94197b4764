import type { Vendor } from "../vendor.ts";
import { abilities } from "./abilities.ts";
import { readTyping } from "./hooks.ts";
import { createIMessage } from "./imessage.ts";

const PRIVATE_API_OFF = {
  problem: "has its Private API off, so it sends only text and files.",
  fix: "For replies, reactions, typing and edits, turn it on in BlueBubbles and connect its helper.",
};

export const imessage: Vendor = {
  label: "iMessage",
  create: createIMessage,
  senderNoun: "an iMessage line",
  sendsPerSecond: 1,
  groups: "off",
  tiers: ["signed_in"],
  advice({ app_id, reply_only }) {
    const flags = `${app_id ? `--app ${app_id}` : "--shared"}${reply_only ? "" : " --can-start"}`;
    return {
      secret: "a password",
      restore: `Run \`switchboard lines connect ${flags}\` with the relay's --url and current --password.`,
      reach: "Check that the Mac is awake, that BlueBubbles runs, and that this machine can reach it.",
      limited: (state) => (abilities(state).actions.typing ? undefined : PRIVATE_API_OFF),
    };
  },
  hookDocs: {
    caller: "a relay",
    proof: { in: "query", name: "token", description: "Part of the address that the poller registers." },
  },
  forget: (payload, addresses) =>
    readTyping([payload]).some(({ person }) => addresses.includes(person.recipient)) ? undefined : payload,
};
