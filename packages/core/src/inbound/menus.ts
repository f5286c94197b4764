import type { InboundMessage } from "@switchboard/channels/inbound";
import { findChosen } from "@switchboard/channels/text/numbered";
import type { Content } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy } from "@switchboard/shared/util/collections";
import type { ConversationIdentity } from "../conversations/conversations.ts";
import { enqueue } from "../lanes/enqueue.ts";
import { type SendItem, sendLane } from "../lanes/names.ts";
import { markAnswered } from "../messages/changes.ts";
import type { MessageRow } from "../messages/messages.ts";

/** The agent's answer waits behind the removal, so that is not tried for long. */
const REMOVAL_MS = MINUTE;

/** How far a channel's clock, which may count whole seconds, can be behind ours. */
const CLOCK_SKEW_MS = 5 * SECOND;

const isMenu = (message: MessageRow) => message.plan?.some(({ numbered }) => numbered) === true;

/** An answer to a menu, or a number that missed. Either leaves the menu open. */
const isPick = (content: Content) =>
  content.type === "button_reply" || (content.type === "text" && /^#?\d{1,2}\.?$/.test(content.text));

const shownAt = ({ left_at, send_at, created_at }: MessageRow) => (left_at ?? send_at ?? created_at).getTime();

/** A channel may deliver a message late, and it cannot answer what was shown after it was written. */
const wasShownBy = (menu: MessageRow, writtenAt = Number.POSITIVE_INFINITY) =>
  shownAt(menu) <= writtenAt + CLOCK_SKEW_MS;

/** Whether this contact's answer to a message's buttons counts. */
export function mayAnswer({ content, sent_instead }: MessageRow, contact: Id<"ct">): boolean {
  const shown = sent_instead ?? content;
  return shown.type !== "buttons" || !shown.for || shown.for.includes(contact);
}

/**
 * Among what was shown, newest first: the numbered buttons that this contact's bare "2" answers. Once they or we have said
 * anything else, a number is only a number. In a group we talk to others meanwhile, which leaves open what is `for` them.
 */
export function openMenuOf(shown: MessageRow[] = [], contact: Id<"ct">): MessageRow | undefined {
  const isGroup = shown.some(({ from_id }) => from_id);
  let isLatest = true;
  for (const message of shown) {
    const { direction, content, from_id } = message;
    if (direction === "in") {
      if ((from_id ?? contact) === contact && !isPick(content)) return undefined;
    } else if (
      isMenu(message) &&
      mayAnswer(message, contact) &&
      (isLatest || (isGroup && "for" in content && content.for))
    ) {
      return message;
    } else isLatest = false;
  }
  return undefined;
}

/** The key of the button that a message names, by number or by label. */
export function choiceIn(
  menu: MessageRow,
  { choice, replyTo, writtenAt }: Pick<InboundMessage, "choice" | "replyTo" | "writtenAt">,
) {
  if (!choice || !isMenu(menu) || !(replyTo || wasShownBy(menu, writtenAt))) return undefined;
  return findChosen(buttonsOf(menu), choice)?.key;
}

export const buttonsOf = ({ plan }: MessageRow) => plan?.flatMap(({ buttons = [] }) => buttons) ?? [];

/** For `openMenuOf`: what was last shown in each conversation. */
export async function readMenus(sql: Queryable, conversations: Id<"conv">[]): Promise<Map<Id<"conv">, MessageRow[]>> {
  if (conversations.length === 0) return new Map();
  // A message that a gate is sending may be on the screen already.
  const recent = await sql<(MessageRow & { is_leaving: boolean })[]>`
    select m.*, m.status = 'queued' and m.id = (select item ->> 'message' from lane_head(c.id) where in_hand) as is_leaving
    from unnest(${[...new Set(conversations)]}::text[]) c(id), recent_messages(c.id) m
    order by coalesce(m.send_at, m.created_at) desc, m.id desc`;
  const shown = recent.filter((row) => (row.is_leaving || hasLeft(row)) && row.content.type !== "reaction");
  return groupBy(shown, (row) => row.conversation_id);
}

function hasLeft({ status, error, parts }: MessageRow): boolean {
  const isWhole = ["received", "sent", "delivered", "read"].includes(status);
  return isWhole || error?.channel_code === "delivery_unknown" || (status !== "unsent" && Boolean(parts?.ids.length));
}

/** Lets only the first answer to `once` buttons count. It needs no lock: a conversation's entries are stored in turn. */
export class FirstAnswers {
  readonly #taken = new Map<Id<"msg">, { conversation: ConversationIdentity; on?: string }>();

  /** Whether this answer counts. `on` is the channel's id of what was tapped; a typed number has none. */
  take(conversation: ConversationIdentity, message: MessageRow, on?: string): boolean {
    if (!message.plan?.some(({ once }) => once)) return true;
    if (message.answered || this.#taken.has(message.id)) return false;
    this.#taken.set(message.id, { conversation, on });
    return true;
  }

  async store(tx: Transaction): Promise<void> {
    if (this.#taken.size === 0) return;
    const removals = [...this.#taken].flatMap(([answered, { conversation, on }]) => {
      if (!on) return [];
      const { id, app_id, sender_id: sender, recipient, topic } = conversation;
      const notice = { recipient, topic, answered, on, until: tx.now + REMOVAL_MS };
      return { lane: sendLane(app_id, sender, id), item: { sender, notice } satisfies SendItem };
    });
    enqueue(tx, removals);
    await markAnswered(tx.sql, [...this.#taken.keys()]);
  }
}
