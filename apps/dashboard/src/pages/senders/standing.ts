import type { Sender } from "@switchboard/shared/contract/resources";

type Explanation = [cause: string, remedy: string];

/** By `status_reason` or `problem.code`. */
const EXPLANATIONS: Record<string, Explanation> = {
  number_not_found: ["Meta has no such number for this token.", "Check the number in Meta's console, then reconnect."],
  token_refused: ["The channel no longer accepts its token.", "Reconnect it with a current token."],
  intent_missing: ["Its Message Content intent is off.", "Turn it on in Discord's developer portal, then reconnect."],
  socket_mode_off: ["Socket Mode is off.", "Turn it on in the Slack app's settings, then reconnect."],
  too_many_servers: ["The bot is in too many servers for one connection.", "Use a bot that is in fewer than 2,500."],
  password_refused: [
    "The relay refused its password.",
    "Reconnect the line with the password in BlueBubbles' settings.",
  ],
  permission_missing: [
    "Its token lacks a permission.",
    "Reconnect it with a token that has whatsapp_business_messaging and whatsapp_business_management.",
  ],
  account_restricted: ["Meta has restricted the business account.", "Resolve this with Meta, then reconnect."],
  account_disabled: [
    "Meta has disabled the business account.",
    "Ask Meta for a review, and reconnect once it is reinstated.",
  ],
  billing_problem: [
    "Meta cannot charge the business account.",
    "Correct its payment method with Meta, then reconnect.",
  ],
  number_unregistered: ["The number is not registered with the Cloud API.", "Register it with Meta, then reconnect."],
  disconnected: ["It was disconnected.", "Reconnect it to carry on with the same conversations."],
  moved_to_another_app: ["Another app has connected it.", "Reconnecting it here takes it back from that app."],
  same_text_to_many: ["It opened many conversations with the same text.", "Write to each person individually."],
  unanswered_starts: ["Few of the people it wrote to first have answered.", "Write only to people who expect it."],
  blocked_by_contacts: ["Several people blocked it within an hour.", "Review what your agent sends, and how often."],
  spam_limit: ["Meta is limiting it for suspected spam.", "Check the number's quality in WhatsApp Manager."],
  quality_dropped: ["Meta has lowered its quality rating.", "Send fewer messages that people did not ask for."],
  account_at_risk: [
    "Meta warns that it will disable the business account.",
    "Read and answer the warning in Meta's console.",
  ],
  polling_conflict: [
    "Another program is taking this bot's messages.",
    "Stop that program, or get a new token from @BotFather and reconnect.",
  ],
  channel_unreachable: [
    "The channel cannot be reached.",
    "Check this server's network, and for a line that the Mac and its relay are running. It recovers by itself.",
  ],
  webhook_refused: [
    "Meta's last call had a wrong signature, so it was dropped.",
    "Reconnect it with the right app secret.",
  ],
};

export const explain = (code: string): Explanation => EXPLANATIONS[code] ?? [`The reason given is ${code}.`, ""];

/** The API says `banned` for any sender out of service, which would alarm someone who only disconnected it. */
export function standingOf({ status, problem }: Sender) {
  if (status === "banned") return { label: "Disconnected", tone: "neutral" } as const;
  if (status === "flagged") return { label: "Flagged", tone: "danger" } as const;
  if (status === "throttled") return { label: "Throttled", tone: "warning" } as const;
  if (status === "pending") return { label: "Pending", tone: "neutral" } as const;
  return problem
    ? ({ label: "Not receiving", tone: "warning" } as const)
    : ({ label: "Active", tone: "success" } as const);
}

export function addressOf({ address: { username, phone, handle } }: Sender): string {
  return username ? `@${username}` : (phone ?? handle ?? "");
}
