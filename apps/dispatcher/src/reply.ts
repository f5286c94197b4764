import { errors } from "@switchboard/shared/contract/errors";
import { parseJson } from "@switchboard/shared/contract/json";
import { type Send, sendsOfReply, WebhookReply } from "@switchboard/shared/contract/send";
import { type Refusal, ServiceError } from "@switchboard/shared/contract/service-error";
import { validate } from "@switchboard/shared/contract/validate";

export interface ReadReply {
  sends: Send[];
  invalid?: Refusal;
}

/** What a webhook's 200 answer asks to send. Anything that is not a JSON object with `reply` asks for nothing. */
export function readReply(
  answer: { body: Buffer; truncated: boolean },
  deliveredMessage: () => Send["if_latest"],
): ReadReply {
  const text = answer.body.toString().trimStart();
  if (!text.startsWith("{")) return { sends: [] };
  try {
    if (answer.truncated) throw errors.invalid("body", "is larger than 2 MiB");
    const parsed = parseJson(text) as Record<string, unknown>;
    if (parsed.reply == null) return { sends: [] };
    // An agent's own fields may have these names too.
    const ours = /^turn_\w{26}$/.test(String(parsed.turn)) ? parsed : { ...parsed, turn: null, ends_turn: null };
    return { sends: sendsOfReply(validate(WebhookReply, ours), deliveredMessage) };
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    const hint = 'Answer with JSON like {"reply": "Hello"}: a text, a content object, or a list of up to 10.';
    return { sends: [], invalid: { ...error.refusal, hint } };
  }
}
