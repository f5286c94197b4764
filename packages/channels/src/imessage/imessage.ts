import { MINUTE } from "@switchboard/shared/contract/limits";
import type { ActionOutcome, Channel, Chat } from "../channel.ts";
import { maybeIdOf } from "../untrusted.ts";
import { abilities, type ServerInfo, stateOf } from "./abilities.ts";
import { addressOf, chatGuidOf, normalise, readAddress } from "./addresses.ts";
import { createChanges } from "./changes.ts";
import { readCredentials } from "./credentials.ts";
import { seed, skipUntil } from "./cursor.ts";
import { lacksPrivateApi, toActionOutcome, toFailure } from "./failures.ts";
import { createHooks } from "./hooks.ts";
import { lookFor } from "./look-for.ts";
import { planContent } from "./plan.ts";
import { receive, reread } from "./receive.ts";
import { recognize } from "./recognize.ts";
import { createRelays, type Relay } from "./relay.ts";
import { createRosters } from "./rosters.ts";
import { send } from "./send.ts";

/** iMessage, through a BlueBubbles relay on a Mac. */
export function createIMessage(): Channel {
  const { open, close } = createRelays();
  const rosters = createRosters();

  /** The relay of a chat's line. A call that finds the Private API off says so at once. */
  function relayOf(chat: Chat, abort: AbortSignal): Relay {
    const relay = open(chat.credentials, abort);
    return {
      ...relay,
      async call<T>(...request: Parameters<Relay["call"]>) {
        const answer = await relay.call<T>(...request);
        if (lacksPrivateApi(answer)) await chat.noteState?.({ private_api: false });
        return answer;
      },
    };
  }

  async function signal(chat: Chat, what: "typing" | "read", abort: AbortSignal): Promise<ActionOutcome> {
    const path = `/chat/${encodeURIComponent(chatGuidOf(chat))}/${what}`;
    const answer = await relayOf(chat, abort).call("POST", path, { mayWrite: chat.mayWrite });
    return answer.kind === "ok" ? { kind: "done" } : toActionOutcome(answer);
  }

  return {
    traits: { warmsUp: true, needsConsent: true, proofWaitMs: 30_000, typingLastsMs: 30_000 },
    abilities,
    readAddress,
    link: ({ handle }, joinCode) => `sms:${handle}${joinCode ? `&body=${encodeURIComponent(`join ${joinCode}`)}` : ""}`,

    async identify(credentials, abort) {
      const relay = open(credentials, abort);
      const info = await relay.call<ServerInfo | undefined>("GET", "/server/info");
      if (info.kind !== "ok") return toFailure(info);
      const cursor = await seed(relay);
      if (cursor.kind !== "ok") return toFailure(cursor);
      // The relay learns its handle from the chats, so a Mac that has had none may not know it.
      const { detected_imessage, detected_icloud, computer_id } = info.data ?? {};
      const known = [detected_imessage, detected_icloud, computer_id].find(maybeIdOf);
      const handle = normalise(known ?? readCredentials(credentials).url);
      return {
        kind: "identity",
        vendorId: handle,
        displayName: handle,
        address: addressOf(handle),
        state: stateOf(info.data ?? {}),
        cursor: JSON.stringify(cursor.data),
      };
    },

    recognize: (credentials, lines, abort) =>
      recognize(open(credentials, abort), readCredentials(credentials).url, lines),

    checkUp: {
      // Each time, the relay asks a time server.
      everyMs: MINUTE,
      async ask(credentials, abort) {
        const info = await open(credentials, abort).call<ServerInfo | undefined>("GET", "/server/info");
        if (info.kind !== "ok") return toFailure(info);
        return { kind: "findings", news: [{ kind: "state", state: stateOf(info.data ?? {}) }] };
      },
    },

    source: { kind: "poll", poll: (credentials, poll, abort) => receive(open(credentials, abort), poll, rosters) },
    skipUntil,
    reread: (_, update, now) => reread(update, now),
    hooks: createHooks(open),
    async download(credentials, guid, abort) {
      const answer = await open(credentials, abort).fetchFile(`/attachment/${encodeURIComponent(guid)}/download`);
      if (answer.kind === "stream") return answer;
      // A tunnel whose Mac is away answers 404 or 502. The relay itself answers 500 for a file that it cannot read.
      return { ...toFailure(answer), fileRefused: answer.kind === "error" && [400, 500].includes(answer.status) };
    },

    plan: planContent,
    send: (chat, outbound, abort) => send(relayOf(chat, abort), chat, outbound),
    lookFor: (chat, { part }, since, abort) => lookFor(open(chat.credentials, abort), chat, part, since),
    changes: createChanges(relayOf),
    showTyping: (chat, _latest, abort) => signal(chat, "typing", abort),
    markRead: (chat, _latest, abort) => signal(chat, "read", abort),
    close,
  };
}
