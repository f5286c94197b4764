import type { BroadcastRow } from "@switchboard/core/broadcasts/broadcasts";
import { findReached, type RecipientRow } from "@switchboard/core/broadcasts/recipients";
import type { Command } from "@switchboard/core/commands/command";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { scopeOf } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { MAX_JUDGING_MS } from "../admit/admit.ts";
import { judge } from "../admit/judge.ts";
import { isAccepted, type Verdict } from "../admit/verdict.ts";
import { isTemplate } from "../context/budgets.ts";
import { loadContexts, type SendContext } from "../context/lookup.ts";
import { parseAhead, readReferences } from "../planning/references.ts";
import type { Gate } from "../services.ts";

/** Judges some recipients in order, each as a send of its own would be. It may stop before the last. */
export async function judgeRecipients(
  tx: Transaction,
  { channels, parseMarkdown }: Gate,
  broadcast: BroadcastRow,
  recipients: RecipientRow[],
) {
  const { send_at: _, content: common, ...send } = broadcast.send;
  const commands = recipients.map(
    ({ address, contact_id, content }): Command => ({
      scope: scopeOf(broadcast),
      requestId: broadcast.request_id,
      to: { sender: broadcast.sender_id, ...(address ? { address } : { contact: contact_id as Id<"ct"> }) },
      sends: [{ ...send, id: newId("msg", tx.now), content: (content ?? common) as Send["content"] }],
    }),
  );
  const parsed = await parseAhead(
    parseMarkdown,
    commands.flatMap(({ sends }) => sends),
  );
  const [references, contexts] = await Promise.all([
    readReferences(tx, commands),
    loadContexts(tx, channels, commands),
  ]);
  const conversations = contexts.flatMap((context) => (context instanceof ServiceError ? [] : context.conversation));
  // A new contact has a new id each time it is named, so within a batch people are told apart by their address too.
  const reached = new Set(
    await findReached(
      tx.sql,
      broadcast.id,
      conversations.map(({ contact_id }) => contact_id),
    ),
  );

  const judged: { recipient: RecipientRow; verdict: Verdict }[] = [];
  const began = performance.now();
  for (const [index, recipient] of recipients.entries()) {
    const [command, context] = [commands[index] as Command, contexts[index] as SendContext | ServiceError];
    const names =
      context instanceof ServiceError ? [] : [context.conversation.contact_id, context.conversation.recipient];
    const verdict = judge(command, names.some((name) => reached.has(name)) ? errors.repeatedRecipient() : context, {
      channels,
      references,
      parsed,
    });
    judged.push({ recipient, verdict });
    if (isAccepted(verdict)) {
      const [{ start }, [message]] = [verdict.context, verdict.messages];
      message.broadcast_id = broadcast.id;
      for (const name of names) reached.add(name);
      if (start && !start.counted) {
        // The starts of one sender share these lists, so the next is judged with this one spent.
        for (const times of Object.values(start.spent)) times.push(tx.now);
        // It may trip an abuse signal, which the next must meet.
        if (!isTemplate(message)) break;
      }
    }
    if (performance.now() - began > MAX_JUDGING_MS) break;
  }
  return judged;
}
