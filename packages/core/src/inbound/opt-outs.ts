import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { AppSettings } from "../access/apps.ts";
import { isOneOf, recordConsent, recordMarketingChoice } from "../conversations/consent.ts";
import type { EventDraft } from "../log/append.ts";
import type { Arrival } from "./arrival.ts";
import type { ResolvedChat } from "./chats.ts";
import type { Waiting } from "./entries.ts";

interface Heard {
  chats: Map<Arrival, ResolvedChat>;
  /** A message that the channel repeated has no event, and so cannot undo a later opt-in. */
  events: EventDraft[];
  /** An opt-out counts at once, even while its message waits behind a download. */
  waiting: Waiting[];
  apps: AppSettings[];
}

/** Records who has opted out: by one of the app's words, typed or tapped, or through the channel's own setting. Nobody speaks for a group. */
export async function storeOptOuts(tx: Transaction, { chats, events, waiting, apps }: Heard): Promise<void> {
  const said = [
    ...events.flatMap((event) =>
      event.type === "message.received" && !event.data.message.from
        ? {
            app: event.scope.app_id,
            conversation: event.data.message.conversation,
            content: event.data.message.content,
          }
        : [],
    ),
    ...waiting.flatMap(({ conversation: { id, app_id }, inbound }) =>
      inbound.kind === "message" && !inbound.author ? { app: app_id, conversation: id, content: inbound.content } : [],
    ),
  ];
  const isOptOutWord = new Map(apps.map(({ id, settings }) => [id, isOneOf(settings.opt_out_words)]));
  const leaving = said.filter(({ app, content }) => {
    const text = content.type === "text" ? content.text : content.type === "button_reply" ? content.label : undefined;
    return text !== undefined && isOptOutWord.get(app)?.(text);
  });
  await recordConsent(
    tx,
    leaving.map(({ conversation }) => conversation),
    false,
  );
  for (const [{ inbound }, { conversation }] of chats) {
    if (inbound.kind === "marketing")
      await recordMarketingChoice(tx.sql, conversation.id, inbound.wanted, inbound.chosenAt);
  }
}
