import { createHash } from "node:crypto";
import { MIB, MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import type { Part } from "@switchboard/shared/contract/plan";
import { pause } from "@switchboard/shared/util/async";
import { callHttp } from "@switchboard/shared/util/http";
import type { ShownButton } from "../buttons.ts";
import type { ActionOutcome, Channel, Chat, SendOutcome } from "../channel.ts";
import type { Upload } from "../multipart.ts";
import { listOf } from "../untrusted.ts";
import { loadEmoji } from "./emoji.ts";
import { isFinal, toActionOutcome, toFailure, toSendOutcome } from "./failures.ts";
import { readHistory, type SlackMessage } from "./history.ts";
import { messageId, targetOf, timeOf } from "./ids.ts";
import { messageFields } from "./plan.ts";
import { type Call, readTokens, type SlackFailure, type WebApi } from "./web-api.ts";

/** An upload is posted a moment after it is complete. */
const SHARE_WAIT_MS = 30 * SECOND;
const CLOCK_SKEW_MS = MINUTE;
const PROOF = "switchboard_send";

/** Any member can read a message's metadata, so it holds no id of ours. */
const proofOf = (ref = "") => createHash("sha256").update(ref).digest("base64url").slice(0, 22);

type Outgoing = Pick<Channel, "send" | "lookFor" | "changes" | "removeButtons" | "showTyping">;

export function createOutbound(api: WebApi): Outgoing {
  const callFor = (chat: Chat, signal: AbortSignal) =>
    api.as(readTokens(chat.credentials).bot_token, signal, chat.mayWrite);
  const threadOf = ({ topic }: Chat) => (topic ? targetOf(topic).ts : undefined);

  /** A post takes a user's id, but history and files need that of the direct chat. */
  async function channelOf(call: Call, { topic, replyAddress, recipient }: Chat): Promise<string | SlackFailure> {
    const known = topic ? targetOf(topic).channel : (replyAddress ?? (/^[UW]/.test(recipient) ? undefined : recipient));
    if (known) return known;
    const opened = await call<{ channel?: { id?: string } }>("conversations.open", { users: recipient });
    return opened.kind === "ok" ? (opened.result.channel?.id ?? recipient) : opened;
  }

  async function act(
    chat: Chat,
    signal: AbortSignal,
    method: string,
    fields: object,
    alreadySo?: string,
  ): Promise<ActionOutcome> {
    const answer = await callFor(chat, signal)(method, fields);
    return answer.kind === "ok" || (answer.kind === "error" && answer.error === alreadySo)
      ? { kind: "done" }
      : toActionOutcome(answer);
  }

  /** A message bears one reaction of ours, so this takes any other away. */
  async function react(chat: Chat, signal: AbortSignal, to: unknown, emoji: unknown): Promise<ActionOutcome> {
    const { channel, ts: timestamp } = targetOf(String(to));
    const name = emoji ? (await loadEmoji()).nameOf(String(emoji)) : undefined;
    if (emoji && !name) return toActionOutcome({ kind: "error", error: "invalid_name" });
    const call = callFor(chat, signal);
    const found = await call<{ message?: SlackMessage }>("reactions.get", { channel, timestamp, full: true });
    if (found.kind !== "ok" && !isFinal(found)) return toFailure(found);
    for (const old of found.kind === "ok" ? listOf(found.result.message?.reactions) : []) {
      if (old.name === name || !listOf(old.users).includes(String(chat.state?.user))) continue;
      const removed = await act(
        chat,
        signal,
        "reactions.remove",
        { channel, timestamp, name: old.name },
        "no_reaction",
      );
      if (removed.kind !== "done") return removed;
    }
    return name
      ? act(chat, signal, "reactions.add", { channel, timestamp, name }, "already_reacted")
      : { kind: "done" };
  }

  async function sendFile(chat: Chat, upload: Upload, signal: AbortSignal): Promise<SendOutcome> {
    const call = callFor(chat, signal);
    const channel = await channelOf(call, chat);
    if (typeof channel !== "string") return toActionOutcome(channel);
    const slot = await call<{ upload_url: string; file_id: string }>("files.getUploadURLExternal", {
      filename: upload.filename,
      length: upload.size_bytes,
    });
    if (slot.kind !== "ok") return toActionOutcome(slot);
    const { upload_url, file_id } = slot.result;
    if (!api.isOwn(readTokens(chat.credentials).bot_token, upload_url))
      return { kind: "unavailable", reason: "Slack gave no address of its own for the file" };
    const headers = { "content-type": "application/octet-stream", "content-length": String(upload.size_bytes) };
    const put = await callHttp(api.agent, {
      url: new URL(upload_url),
      headers,
      body: upload.bytes,
      signal,
      timeoutMs: 10 * MINUTE,
      maxBytes: MIB,
    });
    if (!put.ok || put.status !== 200) return { kind: "unavailable", reason: "Slack did not take the file's bytes" };
    const completed = await call("files.completeUploadExternal", {
      files: [{ id: file_id }],
      channel_id: channel,
      thread_ts: threadOf(chat),
    });
    if (completed.kind !== "ok") return toSendOutcome(completed);
    // The next message would overtake it, and only its post has an id.
    for (let waitMs = 100, end = Date.now() + SHARE_WAIT_MS; Date.now() < end && !signal.aborted; waitMs *= 2) {
      const info = await call<{ file?: { shares?: Record<string, Record<string, { ts?: string }[]>> } }>("files.info", {
        file: file_id,
      });
      const shares = Object.values((info.kind === "ok" && info.result.file?.shares) || {});
      const ts = shares.map((some) => some?.[channel]?.[0]?.ts).find(Boolean);
      if (ts) return { kind: "accepted", channelMessageId: messageId(channel, ts) };
      await pause(Math.min(waitMs, 3 * SECOND), signal);
    }
    return { kind: "unknown", reason: "The file was not posted in time" };
  }

  const update = (chat: Chat, id: string, part: Part, signal: AbortSignal) =>
    act(chat, signal, "chat.update", { ...targetOf(id), ...messageFields(part, true) });

  return {
    async send(chat, { part, ref, bytes }, signal) {
      if (part.method === "react") {
        const outcome = await react(chat, signal, part.fields.to, part.fields.emoji);
        return outcome.kind === "done" ? { kind: "accepted", channelMessageId: undefined } : outcome;
      }
      if (part.file && bytes) return sendFile(chat, { ...part.file, bytes }, signal);
      const metadata = ref && { event_type: PROOF, event_payload: { id: proofOf(ref) } };
      const channel = chat.topic ? targetOf(chat.topic).channel : (chat.replyAddress ?? chat.recipient);
      const posted = await callFor(chat, signal)<SlackMessage>("chat.postMessage", {
        channel,
        thread_ts: threadOf(chat),
        metadata,
        ...messageFields(part),
      });
      if (posted.kind !== "ok") return toSendOutcome(posted);
      return { kind: "accepted", channelMessageId: messageId(posted.result.channel ?? channel, posted.result.ts) };
    },

    async lookFor(chat, { part, ref }, since, signal) {
      const call = callFor(chat, signal);
      const channel = await channelOf(call, chat);
      const from = Math.min(since, Date.now()) - CLOCK_SKEW_MS;
      const found = typeof channel === "string" ? await readHistory(call, channel, threadOf(chat), from) : channel;
      if (!Array.isArray(found))
        return isFinal(found) ? { kind: "sightings", channelMessageIds: [] } : toFailure(found);
      const isIt = ({ user, metadata, files }: SlackMessage) =>
        part.file
          ? user === chat.state?.user && listOf(files).some(({ name }) => name === part.file?.filename)
          : metadata?.event_payload?.id === proofOf(ref);
      return {
        kind: "sightings",
        channelMessageIds: found
          .filter((it) => isIt(it) && timeOf(it.ts) > from)
          .map(({ ts }) => messageId(channel, ts)),
      };
    },

    changes: {
      canEdit: (before, after) =>
        before.method === after.method && before.method !== "react" && before.file?.id === after.file?.id,
      edit: async (chat, { channelMessageId }, after, signal) =>
        after.file ? { kind: "done" } : update(chat, channelMessageId, after, signal),
      unsend: (chat, { part, channelMessageId }, signal) =>
        part.method === "react"
          ? react(chat, signal, part.fields.to, "")
          : act(chat, signal, "chat.delete", targetOf(channelMessageId), "message_not_found"),
    },

    removeButtons(chat, { part, channelMessageId }, signal) {
      const shown = (part.fields.shown as ShownButton[]).filter((button) => "url" in button);
      return update(chat, channelMessageId, { ...part, fields: { ...part.fields, shown } }, signal);
    },

    async showTyping(chat, _latest, signal) {
      if (!chat.topic) return { kind: "done" };
      const { channel, ts } = targetOf(chat.topic);
      return act(chat, signal, "assistant.threads.setStatus", {
        channel_id: channel,
        thread_ts: ts,
        status: "is typing…",
      });
    },
  };
}
