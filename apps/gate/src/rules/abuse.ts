import type { Signals } from "@switchboard/core/conversations/starts";

export const BLOCKS_TO_THROTTLE = 5;
const SAME_CONTENT_TO_THROTTLE = 10;
const STARTS_TO_JUDGE = 20;
const MIN_ANSWERED_SHARE = 0.1;

/** The reason to throttle, if there is one. */
export function abuse({ sameContent = 0, starts = 0, answered = 0, blocks = 0 }: Signals): string | undefined {
  if (sameContent >= SAME_CONTENT_TO_THROTTLE) return "same_text_to_many";
  if (starts >= STARTS_TO_JUDGE && answered < starts * MIN_ANSWERED_SHARE) return "unanswered_starts";
  return blocks >= BLOCKS_TO_THROTTLE ? "blocked_by_contacts" : undefined;
}
