import { randomUUID } from "node:crypto";
import { errors } from "@switchboard/shared/contract/errors";
import type { Chat, Outbound, SendOutcome } from "../channel.ts";
import { hasPrivateApi, type ServerInfo, stateOf } from "./abilities.ts";
import { chatGuidOf, isGroupGuid, partnerOf } from "./addresses.ts";
import { lacksPrivateApi, toFailure, toSendOutcome } from "./failures.ts";
import { selected } from "./ids.ts";
import { OURS, queryRows } from "./query.ts";
import type { Answer, Relay } from "./relay.ts";
import type { Row } from "./rows.ts";
import { isTapbackName } from "./tapbacks.ts";

/** The relay answers once Messages has the row, and gives up by itself after five minutes. */
const SEND_TIMEOUT_MS = 310_000;
/** An upload gets more, as if the line carried this many bytes in a millisecond. */
const SLOWEST_UPLOAD = 200;

export async function send(relay: Relay, given: Chat, outbound: Outbound): Promise<SendOutcome> {
  // With no chat to send to, the relay would start one.
  const chat = isGroupGuid(given.recipient) ? { ...given, replyAddress: given.recipient } : given;
  const { method, fields, file } = outbound.part;
  // Behind a tunnel, a relay that is down looks like a lost answer. Asking first keeps such a message queued.
  // A file can be read only once, so for that we also ask which way it can go.
  const check = await relay.call<ServerInfo | undefined>("GET", file ? "/server/info" : "/ping");
  if (check.kind !== "ok") return toFailure(check);
  if (method === "react") return react(relay, chat, String(fields.to), fields.reaction as string | undefined);

  const full = hasPrivateApi(file ? stateOf(check.data ?? {}) : chat.state);
  // Only the Private API, given a chat that exists, leaves every address as it is.
  const needsFull = !isGroupGuid(chat.recipient) && !survivesRelay(partnerOf(chatGuidOf(chat)));
  if (needsFull && !(full && chat.replyAddress)) return misaddressed(chat);
  if (file) return sendFile(relay, chat, outbound, full);

  const answer = await sendText(relay, chat, outbound, full);
  if (!full || !lacksPrivateApi(answer)) return toSendOutcome(answer);
  return needsFull ? misaddressed(chat) : toSendOutcome(await sendText(relay, chat, outbound, false));
}

/** To start a chat, and in any send by AppleScript, the relay strips `-`, `+`, `'` and the like from an email address. */
const survivesRelay = (address: string) => !address.includes("@") || /^[\w.@]+$/.test(address);

function misaddressed({ replyAddress }: Chat): SendOutcome {
  const reason = "the relay would drop characters from their email address, and write to someone else.";
  const hint = replyAddress
    ? "Have the operator turn on the relay's Private API, or write to their phone number."
    : "Write to their phone number, or have them write first to a line with the Private API.";
  return { kind: "refused", refusal: errors.contactUnreachable(reason, hint).refusal };
}

const wayOf = (full: boolean) => ({ method: full ? "private-api" : "apple-script", tempGuid: randomUUID() });

async function sendText(relay: Relay, chat: Chat, outbound: Outbound, full: boolean): Promise<Answer<Row | undefined>> {
  const { message, to = outbound.replyTo } = outbound.part.fields as { message: string; to?: string };
  const options = { timeoutMs: SEND_TIMEOUT_MS, mayWrite: chat.mayWrite };
  const { parts } = outbound.part.fields;
  if (parts && full) {
    const body = { chatGuid: chatGuidOf(chat), parts, tempGuid: randomUUID(), ...(to && selected(to)) };
    return relay.call("POST", "/message/multipart", { body, ...options });
  }
  if (chat.replyAddress || to) {
    const body = { chatGuid: chatGuidOf(chat), message, ...wayOf(full), ...(full && to && selected(to)) };
    return relay.call("POST", "/message/text", { body, ...options });
  }
  // This finds the chat if there is one, whatever its guid.
  const body = { addresses: [chat.recipient], service: "iMessage", message, ...wayOf(full) };
  const answer = await relay.call<{ messages?: Row[] } | null>("POST", "/chat/new", { body, ...options });
  return answer.kind === "ok" ? { kind: "ok", data: answer.data?.messages?.[0] } : answer;
}

async function sendFile(relay: Relay, chat: Chat, outbound: Outbound, isOn: boolean): Promise<SendOutcome> {
  const { part, replyTo, bytes } = outbound;
  if (!part.file || !bytes) throw new Error("A file part came without its bytes");
  // Only AppleScript can send a file to someone with whom there is no chat yet.
  const full = isOn && Boolean(chat.replyAddress || replyTo || part.fields.isAudioMessage);
  const extras = full && { ...part.fields, ...(replyTo && selected(replyTo)) };
  const answer = await relay.call<Row>("POST", "/message/attachment", {
    body: { chatGuid: chatGuidOf(chat), name: part.file.filename, ...wayOf(full), ...extras },
    upload: { ...part.file, bytes },
    timeoutMs: SEND_TIMEOUT_MS + part.file.size_bytes / SLOWEST_UPLOAD,
    mayWrite: chat.mayWrite,
  });
  if (lacksPrivateApi(answer)) return { kind: "unavailable", reason: "the Private API has just gone off" };
  return toSendOutcome(answer);
}

/** With no `reaction`, removes ours, which the relay can do only by its name. */
export async function react(relay: Relay, chat: Chat, to: string, reaction?: string): Promise<SendOutcome> {
  const done = { kind: "accepted", channelMessageId: undefined } as const;
  const target = selected(to);
  let name = reaction;
  if (!name) {
    const targets = [`p:${target.partIndex}/${target.selectedMessageGuid}`, `bp:${target.selectedMessageGuid}`];
    const on = { statement: "message.associated_message_guid IN (:...targets)", args: { targets } };
    const ours = await queryRows(relay, { where: [OURS, on], sort: "DESC", limit: 20 });
    if (ours.kind !== "ok") return toFailure(ours);
    const last = ours.data.filter(({ error }) => !error).sort((a, b) => b.originalROWID - a.originalROWID)[0];
    if (!isTapbackName(last?.associatedMessageType ?? "")) return done;
    name = `-${last?.associatedMessageType}`;
  }
  const body = { chatGuid: chatGuidOf(chat), ...target, reaction: name };
  const options = { body, timeoutMs: SEND_TIMEOUT_MS, mayWrite: chat.mayWrite };
  const outcome = toSendOutcome(await relay.call<Row>("POST", "/message/react", options));
  return outcome.kind === "accepted" ? done : outcome;
}
