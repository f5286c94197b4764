import type { Channels } from "@switchboard/channels/channels";
import type { ConversationFacts } from "@switchboard/core/conversations/facts";
import { insertStart, lockRecentStarts, readSignals } from "@switchboard/core/conversations/starts";
import type { EventDraft } from "@switchboard/core/log/append";
import type { MessageRow } from "@switchboard/core/messages/messages";
import { throttle } from "@switchboard/core/senders/status";
import { DAY, HOUR } from "@switchboard/shared/contract/limits";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy } from "@switchboard/shared/util/collections";
import { abuse } from "../rules/abuse.ts";
import type { Facts, Start } from "../rules/rule.ts";

/** Locks the accounts and senders that these conversations would start from, and tells what each start would face. */
export async function lockBudgets(
  tx: Transaction,
  channels: Channels,
  conversations: ConversationFacts[],
): Promise<Map<ConversationFacts, Start>> {
  if (conversations.length === 0) return new Map();
  const { now } = tx;
  const { config } = tx.runtime;
  const { apps, recent, counted } = await lockRecentStarts(tx, conversations);

  const limits = {
    hour: config.newContactsPerHour,
    day: config.newContactsPerDay,
    plan: config.freePlanNewContactsPerDay,
  };
  const timesOf = (matches: (row: (typeof recent)[number]) => boolean) =>
    recent
      .filter(matches)
      .flatMap(({ times }) => times)
      .sort((a, b) => a - b);

  const starts = new Map<ConversationFacts, Start>();
  for (const [sender, ofSender] of groupBy(conversations, ({ sender_id }) => sender_id)) {
    const [{ app_id, channel }] = ofSender;
    const account = apps.find(({ id }) => id === app_id)?.account_id;
    if (!account) throw new Error(`${app_id} has no account`);
    const day = timesOf((row) => row.sender_id === sender);
    const spent = {
      day,
      hour: day.filter((time) => time > now - HOUR),
      plan: timesOf((row) => row.account_id === account && !row.hasOwnBudget),
    };
    const { warmsUp = false } = channels.get(channel).traits;
    for (const conversation of ofSender)
      starts.set(conversation, { account, counted: counted.has(conversation.id), warmsUp, limits, spent });
  }
  return starts;
}

/** A template is made to go to many and often asks for no answer. Its vendor has approved it, and rates the sender itself. */
export const isTemplate = ({ content, sent_instead }: MessageRow) => (sent_instead ?? content).type === "template";

/** Spends budget on an accepted start. If that trips an abuse signal, this start still goes and the next does not. */
export async function recordStart(
  tx: Transaction,
  channels: Channels,
  facts: Facts,
  first: MessageRow,
): Promise<EventDraft[]> {
  const { now } = tx;
  const { conversation, sender, start } = facts;
  if (!start || start.counted) return [];
  const row = { conversation_id: conversation.id, sender_id: sender.id, account_id: start.account };
  if (isTemplate(first)) {
    tx.send(insertStart(tx, row, ""));
    return [];
  }
  // Letter case and spacing do not make a text another.
  const said = first.content.type === "text" ? first.content.text : JSON.stringify(first.content);
  const content = digest(said.toLowerCase().replace(/\s+/g, ""));
  await insertStart(tx, row, content);
  const reason = abuse(await readSignals(tx, row, content, Math.max(now - DAY, sender.signals_from?.getTime() ?? 0)));
  return reason ? throttle(tx, channels, sender.id, reason) : [];
}
