import { createHash } from "node:crypto";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { Part } from "@switchboard/shared/contract/plan";
import type { APIMessage } from "discord-api-types/v10";
import type { ShownButton } from "../buttons.ts";
import type { ActionOutcome, Channel, Chat, Outbound, SendOutcome } from "../channel.ts";
import { baseIdOf } from "../files.ts";
import { listOf } from "../untrusted.ts";
import { isFinal, toActionOutcome, toFailure, UNKNOWN_MESSAGE } from "./failures.ts";
import { channelOf, readHistory } from "./history.ts";
import { snowflake } from "./ids.ts";
import { messageBody } from "./plan.ts";
import type { Answer, Call, Rest } from "./rest.ts";

/** More would let an earlier message pass for this one. */
const CLOCK_SKEW_MS = 5 * SECOND;

const nonceOf = (ref: string) => createHash("sha256").update(ref).digest("base64url").slice(0, 25);

type Outgoing = Pick<Channel, "send" | "lookFor" | "changes" | "removeButtons" | "showTyping">;
type Work<T> = (call: Call, channel: `/channels/${string}`) => Promise<T>;

const outcomeOf = (answer: Answer<unknown>, alreadySo?: number): ActionOutcome =>
  answer.kind === "ok" || (answer.kind === "error" && answer.code === alreadySo)
    ? { kind: "done" }
    : toActionOutcome(answer);

/** A message bears one reaction of ours, so this takes any other away. */
const react =
  (to: unknown, emoji: unknown): Work<ActionOutcome> =>
  async (call, channel) => {
    const message = `${channel}/messages/${baseIdOf(String(to))}` as const;
    const own = (name: string) => `${message}/reactions/${encodeURIComponent(name)}/@me` as const;
    const found = await call<APIMessage>("GET", message);
    if (found.kind !== "ok" && !isFinal(found)) return toFailure(found);
    for (const { me, emoji: old } of found.kind === "ok" ? listOf(found.result.reactions) : []) {
      const removed = me && old.name && old.name !== emoji ? await call("DELETE", own(old.name)) : undefined;
      if (removed && removed.kind !== "ok") return toActionOutcome(removed);
    }
    return emoji ? outcomeOf(await call("PUT", own(String(emoji)))) : { kind: "done" };
  };

const post =
  ({ part, ref, replyTo, bytes }: Outbound): Work<SendOutcome> =>
  async (call, channel) => {
    const message_reference = replyTo && { message_id: baseIdOf(replyTo), fail_if_not_exists: false };
    const body = { ...messageBody(part), message_reference, ...(ref && { nonce: nonceOf(ref), enforce_nonce: true }) };
    const upload = part.file && bytes && { ...part.file, bytes };
    const attempt = () => call<APIMessage>("POST", `${channel}/messages`, { body, upload });
    const first = await attempt();
    const isInDoubt = first.kind === "lost" && first.written;
    // With its nonce, a prompt repeat gives the first message if there is one. A file can be read only once.
    const answer = isInDoubt && ref && !upload ? await attempt() : first;
    if (answer.kind === "ok") return { kind: "accepted", channelMessageId: snowflake(answer.result.id) };
    return isInDoubt ? { kind: "unknown", reason: first.reason } : toActionOutcome(answer);
  };

const edit =
  (id: string, part: Part): Work<ActionOutcome> =>
  async (call, channel) =>
    outcomeOf(await call("PATCH", `${channel}/messages/${id}`, { body: messageBody(part) }));

export function createOutbound(rest: Rest): Outgoing {
  async function inChannel<T>(chat: Chat, signal: AbortSignal, work: Work<T>) {
    const call = rest.as(chat.credentials, signal, chat.mayWrite);
    const channel = await channelOf(call, chat);
    return typeof channel === "string" ? work(call, `/channels/${channel}`) : toActionOutcome(channel);
  }

  return {
    async send(chat, outbound, signal) {
      const { method, fields } = outbound.part;
      if (method !== "react") return inChannel(chat, signal, post(outbound));
      const outcome = await inChannel(chat, signal, react(fields.to, fields.emoji));
      return outcome.kind === "done" ? { kind: "accepted", channelMessageId: undefined } : outcome;
    },

    // History has no nonces, and a repeat after a crash could be a stale answer. So this goes by what was said.
    async lookFor(chat, { part }, since, signal) {
      const call = rest.as(chat.credentials, signal);
      const channel = await channelOf(call, chat);
      const found =
        typeof channel === "string"
          ? await readHistory(call, channel, Math.min(since, Date.now()) - CLOCK_SKEW_MS, signal)
          : channel;
      if (!Array.isArray(found))
        return isFinal(found) ? { kind: "sightings", channelMessageIds: [] } : toFailure(found);
      const isIt = ({ author, content, attachments }: APIMessage) =>
        author?.id === chat.state?.user &&
        content === messageBody(part).content &&
        listOf(attachments)[0]?.size === part.file?.size_bytes;
      return { kind: "sightings", channelMessageIds: found.filter(isIt).map(({ id }) => id) };
    },

    changes: {
      canEdit: (before, after) =>
        before.method === "message" && after.method === "message" && before.file?.id === after.file?.id,
      edit: (chat, { channelMessageId }, after, signal) => inChannel(chat, signal, edit(channelMessageId, after)),
      unsend: (chat, { part, channelMessageId }, signal) =>
        inChannel(
          chat,
          signal,
          part.method === "react"
            ? react(part.fields.to, "")
            : async (call, channel) =>
                outcomeOf(await call("DELETE", `${channel}/messages/${channelMessageId}`), UNKNOWN_MESSAGE),
        ),
    },

    removeButtons(chat, { part, channelMessageId }, signal) {
      const shown = (part.fields.shown as ShownButton[]).filter((button) => "url" in button);
      return inChannel(chat, signal, edit(channelMessageId, { ...part, fields: { ...part.fields, shown } }));
    },

    showTyping: (chat, _latest, signal) =>
      inChannel(chat, signal, async (call, channel) => outcomeOf(await call("POST", `${channel}/typing`))),
  };
}
