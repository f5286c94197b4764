import type { UnheardReason } from "@switchboard/core/conversations/conversations";
import type { Evidence } from "@switchboard/core/trace/evidence";
import type { Verdict } from "@switchboard/shared/contract/trace";
import { iso } from "@switchboard/shared/runtime/clock";

const settingsOf = (sender: string) => `\`PATCH /v1/senders/${sender}\``;

function whyUnheard(reason: UnheardReason, { sender }: Evidence): string {
  switch (reason) {
    case "not_addressed":
      return `It did not mention the bot, reply to it or have a wake word. To hear more, send \`wake_words\` or \`{"groups": "all"}\` to ${settingsOf(sender.id)}.`;
    case "not_invited":
      return "The sender is by invitation, and its writer has opened no invite in their own chat with it.";
    case "bot":
      return `Another bot wrote it, and bots wake the agent only with \`{"groups": "all"}\`.`;
    case "loop":
      return "Its writer and the agent kept answering each other, as two bots do. The agent wakes again when someone else writes, or after a pause.";
  }
}

/** In a group, adds the reasons for silence that lie before the agent. `verdict` is that of the last message which reached it. */
export function judgeGroup(verdict: Verdict, evidence: Evidence, privacyMode: string | undefined): Verdict {
  const { conversation, sender, inbound, removedAt } = evidence;
  const { kind, unheard_at, unheard_reason } = conversation;
  if (!kind) return verdict;
  if (removedAt && +removedAt >= Math.max(+(inbound?.created_at ?? 0), +(unheard_at ?? 0))) {
    return {
      code: "removed_from_group",
      hint: `The sender was removed from the group at ${iso(removedAt)}. Have a member add it again.`,
    };
  }
  if (sender.groups === "off") {
    return {
      code: "not_addressed",
      hint: `The sender ignores groups. Send \`{"groups": "addressed"}\` to ${settingsOf(sender.id)}.`,
    };
  }
  if (verdict.code !== "answered" && verdict.code !== "no_inbound") return verdict;
  if (unheard_at && unheard_reason && +unheard_at > +(inbound?.created_at ?? 0)) {
    return {
      code: "not_addressed",
      hint: `A message at ${iso(unheard_at)} did not wake the agent. ${whyUnheard(unheard_reason, evidence)}`,
    };
  }
  // Talk that was not for the bot has arrived, so nothing is kept from it.
  if (!privacyMode || unheard_reason === "not_addressed" || inbound?.addressed === false) return verdict;
  if (inbound) return { code: verdict.code, hint: `${verdict.hint} If something newer is missing: ${privacyMode}` };
  return { code: "privacy_mode", hint: `Nothing that people wrote in this group has arrived. ${privacyMode}` };
}
