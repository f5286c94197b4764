import type { APIApplication, APIUser } from "discord-api-types/v10";
import { unwrap } from "../addresses.ts";
import type { Channel } from "../channel.ts";
import { cursorFromNow, skipUntil } from "../socket/cursor.ts";
import { textOf } from "../untrusted.ts";
import { isFinal, toFailure } from "./failures.ts";
import { createOutbound } from "./outbound.ts";
import { ABILITIES, planContent } from "./plan.ts";
import { createReceiving } from "./receiving.ts";
import { createRest } from "./rest.ts";

/** The Message Content intent is on, with or without Discord's review. */
const MESSAGE_CONTENT = (1 << 18) | (1 << 19);

export function createDiscord(rootFor: (token: string) => string): Channel {
  const rest = createRest(rootFor);
  return {
    traits: { typingLastsMs: 10_000, proofWaitMs: 10_000, threads: true, tellsBots: true },
    abilities: () => ABILITIES,
    readAddress(address) {
      const id = unwrap(address).replace(/^@!?/, "");
      if (!/^[1-9]\d{0,19}$/.test(id))
        return { problem: "must be a numeric Discord user id: a bot cannot write to a username" };
      return { recipient: id, displayName: undefined, address: { user_id: id } };
    },
    link: ({ handle }) => `https://discord.com/users/${handle}`,

    async identify(token, signal) {
      const call = rest.as(token, signal);
      const me = await call<APIUser>("GET", "/users/@me");
      if (me.kind !== "ok") return toFailure(me);
      const [id, username] = [textOf(me.result?.id), textOf(me.result?.username)];
      if (!id || !/^\d{1,20}$/.test(id) || !username)
        return { kind: "unavailable", reason: "an answer that is not Discord's" };
      const app = await call<APIApplication>("GET", "/applications/@me");
      if (app.kind !== "ok" && !isFinal(app)) return toFailure(app);
      if (app.kind === "ok" && !(app.result.flags & MESSAGE_CONTENT))
        return { kind: "unauthorized", reason: "intent_missing" };
      if (app.kind === "ok" && app.result.interactions_endpoint_url)
        return { kind: "unauthorized", reason: "interactions_diverted" };
      return {
        kind: "identity",
        vendorId: id,
        displayName: username,
        address: { username, handle: id },
        state: { user: id },
        cursor: cursorFromNow(),
      };
    },

    skipUntil,
    plan: planContent,
    ...createReceiving(rest),
    ...createOutbound(rest),
    close: rest.close,
  };
}
