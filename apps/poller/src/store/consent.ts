import { type readOptOutWords, recordConsent, recordMarketingChoice } from "@switchboard/core/people/consent";
import type { EventDraft } from "@switchboard/shared/log/append";
import type { Transaction } from "@switchboard/shared/store/transaction";
import type { Waiting } from "../downloads/handler.ts";
import type { Arrival } from "./arrival.ts";
import type { Party } from "./parties.ts";

interface Heard {
  parties: Map<Arrival, Party>;
  /** A message that the channel repeated has no event, and so cannot undo a later opt-in. */
  events: EventDraft[];
  /** An opt-out counts at once, even while its message waits behind a download. */
  waiting: Waiting[];
  isOptOutWord: Awaited<ReturnType<typeof readOptOutWords>>;
}

/** Records who has opted out: by one of the app's words, typed or tapped, or through the channel's own setting. */
export async function storeOptOuts(tx: Transaction, { parties, events, waiting, isOptOutWord }: Heard): Promise<void> {
  const said = [
    ...events.flatMap((event) =>
      event.type === "message.received"
        ? {
            app: event.scope.app_id,
            conversation: event.data.message.conversation,
            content: event.data.message.content,
          }
        : [],
    ),
    ...waiting.flatMap(({ conversation: { id, app_id }, inbound }) =>
      inbound.kind === "message" ? { app: app_id, conversation: id, content: inbound.content } : [],
    ),
  ];
  const leaving = said.filter(({ app, content }) => {
    const text = content.type === "text" ? content.text : content.type === "button_reply" ? content.label : undefined;
    return text !== undefined && isOptOutWord(app, text);
  });
  await recordConsent(
    tx,
    leaving.map(({ conversation }) => conversation),
    false,
  );
  for (const [{ inbound }, { conversation }] of parties) {
    if (inbound.kind === "marketing")
      await recordMarketingChoice(tx.sql, conversation.id, inbound.wanted, inbound.chosenAt);
  }
}
