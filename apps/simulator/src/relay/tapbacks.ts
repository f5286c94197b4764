import type { Mac } from "./mac.ts";
import type { Row } from "./model.ts";

export const TAPBACKS = [
  { name: "love", emoji: "❤️", added: "Loved", removed: "a heart" },
  { name: "like", emoji: "👍", added: "Liked", removed: "a like" },
  { name: "dislike", emoji: "👎", added: "Disliked", removed: "a dislike" },
  { name: "laugh", emoji: "😂", added: "Laughed at", removed: "a laugh" },
  { name: "emphasize", emoji: "‼️", added: "Emphasized", removed: "an exclamation" },
  { name: "question", emoji: "❓", added: "Questioned", removed: "a question mark" },
];

const bare = (emoji: string) => emoji.replaceAll("\ufe0f", "");

/** The row that a tapback makes. Any emoji but the six is found only in its text. */
export function tapbackRow(target: Row, emoji: string, isRemoval: boolean) {
  const classic = TAPBACKS.find((each) => bare(each.emoji) === bare(emoji));
  const quoted = target.text ? `“${target.text}”` : "an attachment";
  const [type, verb] = isRemoval
    ? [classic ? `-${classic.name}` : "3006", `Removed ${classic?.removed ?? emoji} from`]
    : [classic?.name ?? "2006", classic?.added ?? `Reacted ${emoji} to`];
  return { chat: target.chat, text: `${verb} ${quoted}`, tapback: { target: target.guid, type } };
}

/** Each side has one tapback on a message. Removing another than that one changes nothing. */
export function showTapback(mac: Mac, target: Row, side: "person" | "bot", emoji: string, isRemoval: boolean): void {
  const shown = mac.onPhone(target.guid);
  if (isRemoval && shown?.message.reactions?.[side] !== emoji) return;
  shown?.chat.react(shown.message.id, side, isRemoval ? undefined : emoji);
}
