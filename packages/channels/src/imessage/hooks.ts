import { createHash, timingSafeEqual } from "node:crypto";
import type { Hooks } from "../channel.ts";
import type { Inbound } from "../inbound.ts";
import { listOf, textOf } from "../untrusted.ts";
import { partnerOf, personAt } from "./addresses.ts";
import { readCredentials } from "./credentials.ts";
import { toActionOutcome } from "./failures.ts";
import type { OpenRelay } from "./relay.ts";

const EVENTS = ["new-message", "updated-message", "message-send-error", "typing-indicator"];

/** Webhooks are unsigned, unordered and never repeated, so all but typing mean only "ask now". */
type Payload = { chat: string; typing: boolean } | { chat?: undefined };

const digest = (text: string) => createHash("sha256").update(text).digest();

export function createHooks(open: OpenRelay): Hooks {
  return {
    async subscribe(credentials, address, signal) {
      const relay = open(credentials, signal);
      const url = `${address}?token=${readCredentials(credentials).token}`;
      const known = await relay.call<{ id: number; url: string }[] | undefined>("GET", "/webhook");
      if (known.kind !== "ok") return toActionOutcome(known);
      // Each connection has a token of its own, so those of earlier ones would be refused for ever.
      const ours = listOf(known.data).filter((it) => textOf(it?.url)?.split("?")[0] === address);
      for (const stale of ours.filter((it) => it.url !== url && Number.isSafeInteger(it.id))) {
        const removed = await relay.call("DELETE", `/webhook/${stale.id}`);
        if (removed.kind !== "ok") return toActionOutcome(removed);
      }
      const answer = await relay.call("POST", "/webhook", { body: { url, events: EVENTS } });
      return answer.kind === "ok" ? { kind: "done" } : toActionOutcome(answer);
    },

    isGenuine: (credentials, { query: { token } }) =>
      typeof token === "string" && timingSafeEqual(digest(token), digest(readCredentials(credentials).token)),

    split(body) {
      const { type, data } = JSON.parse(body.toString());
      if (typeof type !== "string") throw new Error("A relay's event has a type");
      if (type !== "typing-indicator") return EVENTS.includes(type) ? [{ payload: "{}" }] : [];
      if (typeof data?.guid !== "string" || !/^\w+;-;[^\p{Cc}\p{Cs}]{1,300}$/u.test(data.guid)) return [];
      return [{ payload: JSON.stringify({ chat: data.guid, typing: data.display === true } satisfies Payload) }];
    },
  };
}

export function readTyping(pushed: string[]): Inbound[] {
  return pushed.flatMap((json) => {
    const payload: Payload = JSON.parse(json);
    if (payload.chat === undefined) return [];
    return { kind: payload.typing ? "typing_started" : "typing_stopped", person: personAt(partnerOf(payload.chat)) };
  });
}
