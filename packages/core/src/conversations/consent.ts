// Opting out. The gate's rule that goes by these columns is `optOut`.
import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";

export const MAX_OPT_OUT_WORD_CHARACTERS = 64;

/** Records that contacts agree to be written to, or no longer do. It holds for all of a chat's topics. Opting out again keeps the first time. */
export async function recordConsent({ sql, now }: Transaction, conversations: Id<"conv">[], optedIn: boolean) {
  if (conversations.length === 0) return;
  await sql`
    update conversations set opted_in = ${optedIn},
      opted_out_at = case when not ${optedIn} then coalesce(opted_out_at, ${iso(now)}) end,
      marketing_opted_out_at = case when not ${optedIn} then marketing_opted_out_at end
    where (contact_id, sender_id) in (select contact_id, sender_id from conversations where id = any(${conversations}::text[]))`;
}

/** Records what a person told their channel at `at`. Its notices can come late or twice, so the newest stands. */
export async function recordMarketingChoice(sql: Queryable, conversation: Id<"conv">, wanted: boolean, at: number) {
  await sql`
    update conversations set marketing_opted_out_at = ${wanted ? null : iso(at)}, marketing_chosen_at = ${iso(at)}
    where id = ${conversation} and ${iso(at)} >= coalesce(marketing_chosen_at, '-infinity')`;
}

/** A word as phones type it: in any case, with stray spaces or invisible marks, with punctuation or emoji around it, or as a bot's command. */
export function comparableWord(text: string): string {
  const even = text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .toUpperCase()
    .toLowerCase()
    .replaceAll("i\u0307", "i");
  const word = even.replace(/^(\/\w+)@\w+bot\b/, "$1").replace(/\uFE0F|\p{Emoji_Modifier}/gu, "");
  // An emoji alone can be the word.
  const bare = trim(word, /[\s\p{P}\p{Extended_Pictographic}]/u) || trim(word, /[\s\p{P}]/u);
  return bare.replace(/\s+/g, " ");
}

function trim(text: string, edge: RegExp): string {
  return text.replace(new RegExp(`^${edge.source}+|${edge.source}+$`, "gu"), "");
}

/** Gives a test of whether a text is just one of these words. */
export function isOneOf(words: string[] = []) {
  const comparable = words.map(comparableWord);
  return (text: string) =>
    words.length > 0 && text.length <= 4 * MAX_OPT_OUT_WORD_CHARACTERS && comparable.includes(comparableWord(text));
}

/** The channel says that the person has blocked the sender, or that the group has removed it. */
export async function recordBlock(sql: Queryable, id: Id<"conv">, now: number): Promise<void> {
  await sql`update conversations set opted_in = false, blocked_at = coalesce(blocked_at, ${iso(now)}) where id = ${id}`;
}
