import type { Part } from "@switchboard/shared/contract/plan";
import type { Channel, Chat } from "../channel.ts";
import { isGroupGuid, partnerOf } from "./addresses.ts";
import { toFailure } from "./failures.ts";
import { selected, targetOf } from "./ids.ts";
import { OURS, queryAllRows } from "./query.ts";
import type { Relay } from "./relay.ts";
import { chatOf, type Row } from "./rows.ts";

/** How far the Mac's clock may be behind ours. More would let an earlier message pass for this one. */
const CLOCK_SKEW_MS = 5000;

type Found = ReturnType<NonNullable<Channel["lookFor"]>>;

export async function lookFor(relay: Relay, chat: Chat, part: Part, since: number): Found {
  // Not by the chat's guid, which after a start is only a guess.
  const answer = await queryAllRows(relay, { where: [OURS], after: since - CLOCK_SKEW_MS });
  if (answer.kind !== "ok") return toFailure(answer);
  const found = answer.data.filter((row) => {
    const guid = chatOf(row);
    return (
      guid &&
      (guid === chat.replyAddress || (isGroupGuid(guid) ? guid : partnerOf(guid)) === chat.recipient) &&
      shows(row, part)
    );
  });
  return { kind: "sightings", channelMessageIds: found.map(({ guid }) => guid) };
}

/** The relay trims a text and drops the marks that stand for attachments. */
export function hasText(row: Row, text: unknown): boolean {
  const plain = (it: unknown) => String(it).replaceAll("\uFFFC", "").replace(/\r\n?/g, "\n").normalize().trim();
  return plain(row.text ?? "") === plain(text);
}

function shows(row: Row, { method, fields, file }: Part): boolean {
  const type = row.associatedMessageType;
  if (method === "react") {
    const isOnIt = targetOf(row.associatedMessageGuid ?? "") === selected(String(fields.to)).selectedMessageGuid;
    return isOnIt && (fields.reaction ? type === fields.reaction : Boolean(type?.startsWith("-")));
  }
  if (type) return false;
  if (!file) return hasText(row, fields.message);
  // The relay converts a voice message, which changes its extension.
  const stem = (name: string) => name.normalize().replace(/\.\w+$/, "");
  return Boolean(row.attachments?.some(({ transferName }) => stem(transferName ?? "") === stem(file.filename)));
}
