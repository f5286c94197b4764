import { errors } from "@switchboard/shared/contract/errors";
import { MINUTE } from "@switchboard/shared/contract/limits";
import type { ActionOutcome, Channel, Chat } from "../channel.ts";
import { lacksPrivateApi, toActionOutcome } from "./failures.ts";
import { hasText } from "./look-for.ts";
import type { Relay } from "./relay.ts";
import { isUnsent, type Row, toRow } from "./rows.ts";
import { react } from "./send.ts";

/** Apple's limits, and a minute for a Mac whose clock is behind ours. */
const SURELY_LATE_MS = { edit: 16 * MINUTE, unsend: 3 * MINUTE };
const CHANGE_TIMEOUT_MS = 3 * MINUTE;
const NO_MESSAGE = { kind: "unavailable", reason: "an answer without the message" } as const;

interface Change {
  action: "edit" | "unsend";
  guid: string;
  body: object;
  isSo(row: Row): boolean;
}

export function createChanges(relayOf: (chat: Chat, signal: AbortSignal) => Relay): Channel["changes"] {
  return {
    canEdit: (before, after) => before.method === "text" && after.method === "text",

    edit(chat, { channelMessageId: guid }, { fields: { message } }, signal) {
      const body = { editedMessage: message, backwardsCompatibilityMessage: `Edited to “${message}”` };
      const isSo = (row: Row) => hasText(row, message);
      return change(relayOf(chat, signal), chat, { action: "edit", guid, body, isSo });
    },

    async unsend(chat, { part, channelMessageId: guid }, signal) {
      const relay = relayOf(chat, signal);
      if (part.method !== "react") return change(relay, chat, { action: "unsend", guid, body: {}, isSo: isUnsent });
      const outcome = await react(relay, chat, String(part.fields.to));
      if (outcome.kind === "unknown") return { kind: "unavailable", reason: outcome.reason };
      return outcome.kind === "accepted" ? { kind: "done" } : outcome;
    },
  };
}

async function change(relay: Relay, { mayWrite }: Chat, { action, guid, body, isSo }: Change): Promise<ActionOutcome> {
  const path = `/message/${encodeURIComponent(guid)}`;
  const tooOld = { kind: "refused", refusal: errors.tooOldTo(action).refusal } as const;
  const found = await relay.call("GET", path);
  if (found.kind !== "ok") return toActionOutcome(found);
  const before = toRow(found.data);
  if (!before) return NO_MESSAGE;
  if (isSo(before)) return { kind: "done" };
  // Messages ignores a late change, and the relay takes most of a minute to answer 200 all the same.
  if (Date.now() - before.dateCreated > SURELY_LATE_MS[action]) return tooOld;

  const options = { body: { ...body, partIndex: 0 }, timeoutMs: CHANGE_TIMEOUT_MS, mayWrite };
  const answer = await relay.call("POST", `${path}/${action}`, options);
  if (lacksPrivateApi(answer)) return { kind: "refused", refusal: errors.cannotChange(action).refusal };
  if (answer.kind !== "ok") return toActionOutcome(answer);
  const after = toRow(answer.data);
  if (!after) return NO_MESSAGE;
  return isSo(after) || (after.dateEdited ?? 0) > (before.dateEdited ?? 0) ? { kind: "done" } : tooOld;
}
