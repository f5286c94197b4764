import { ConnectionError, type SendMessageBody, type Switchboard, SwitchboardError } from "@switchboard/client";
import { readReply } from "@switchboard/dispatcher/reply";
import type { Id } from "@switchboard/shared/contract/ids";
import { SECOND } from "@switchboard/shared/contract/limits";
import { isPassing, type Refusal } from "@switchboard/shared/contract/service-error";
import { pause } from "@switchboard/shared/util/async";
import { describeContent, describeRefusal, timeOfDay } from "../describe.ts";
import type { Session } from "../run.ts";

interface Answer {
  event: string;
  conversation: string;
  message: string;
  body: Buffer;
  truncated: boolean;
}

const mayPass = (error: SwitchboardError) => isPassing(error.body as Refusal) || error.retryAfter !== undefined;

/** Sends what a handler's answer asks for, piece by piece. A refused piece is shown, and the others go. */
export async function sendReply(client: Switchboard, answer: Answer, { terminal, signal }: Session): Promise<void> {
  const { event, conversation } = answer;
  const show = (type: string, fields: object, line: string) =>
    terminal.print({ type, event, ...fields }, `${timeOfDay()} ${event}   reply${line}`);
  const refused = (error: Refusal | SwitchboardError["body"]) =>
    show("reply_refused", { error }, ` refused: ${describeRefusal(error)} ${error.hint}`);

  /** Nobody is there to take a 429 or a 503, so a piece is offered until the gate has decided. */
  async function offer(send: SendMessageBody, idempotencyKey: string) {
    for (let isFirst = true; ; isFirst = false) {
      try {
        return await client.messages.send(conversation, send, { idempotencyKey, maxRetries: 0, signal });
      } catch (error) {
        if (!(error instanceof ConnectionError || (error instanceof SwitchboardError && mayPass(error)))) throw error;
        if (isFirst) show("reply_waiting", { reason: error.message }, ` waits: ${error.message}`);
        await pause((error.retryAfter ?? 2) * SECOND, signal);
      }
    }
  }

  const { sends, invalid } = readReply(answer, () => answer.message as Id<"msg">);
  if (invalid) return refused(invalid);
  for (const [index, send] of sends.entries()) {
    try {
      // The key is the event's, so a piece goes out once across retries, restarts and other listeners.
      const message = await offer(send, `listen/${event}/${index}`);
      show("reply", { message }, `: ${message.id} ${describeContent(message.content)}`);
    } catch (error) {
      if (!(error instanceof SwitchboardError)) throw error;
      if (error.channelCode !== "body_mismatch") refused(error.body);
      else return show("reply_skipped", {}, " skipped: this event was answered before.");
    }
  }
}
