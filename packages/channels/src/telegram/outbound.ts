import type { InlineKeyboardMarkup, Message } from "@grammyjs/types";
import type { ActionOutcome, Channel, Chat } from "../channel.ts";
import type { BotApi } from "./bot-api.ts";
import { toActionOutcome, toSendOutcome } from "./failures.ts";
import { isGroupId, messageId, targetOf } from "./ids.ts";
import { LIMITS } from "./limits.ts";
import { withoutPings } from "./pings.ts";
import { renderText } from "./render.ts";

const CALL_TIMEOUT_MS = 20_000;
/** An upload gets more, as if the line carried this many bytes in a millisecond. */
const SLOWEST_UPLOAD = 200;

type Outbound = Pick<Channel, "send" | "changes" | "removeButtons" | "showTyping" | "showDraft">;

const bodyFor = ({ recipient }: Chat, fields: Record<string, unknown>) => ({
  chat_id: Number(recipient),
  ...(isGroupId(recipient) ? withoutPings(fields) : fields),
});

const topicOf = ({ topic }: Chat) => (topic ? Number(topic) : undefined);

/** Nothing, for a message from before its group became a supergroup: there its id is another message's. */
function quoting({ recipient }: Chat, quoted: ReturnType<typeof targetOf> | undefined) {
  if (!quoted || (quoted.chat_id ?? Number(recipient)) !== Number(recipient)) return undefined;
  return { message_id: quoted.message_id, allow_sending_without_reply: true };
}

export function createOutbound(api: BotApi): Outbound {
  async function act(
    chat: Chat,
    method: string,
    fields: Record<string, unknown>,
    signal: AbortSignal,
    alreadySo?: string,
  ): Promise<ActionOutcome> {
    const body = bodyFor(chat, fields);
    const answer = await api.call(chat.credentials, method, body, {
      signal,
      timeoutMs: CALL_TIMEOUT_MS,
      mayWrite: chat.mayWrite,
    });
    const done =
      answer.kind === "ok" || (answer.kind === "error" && alreadySo && answer.description.includes(alreadySo));
    return done ? { kind: "done" } : toActionOutcome(answer);
  }

  return {
    async send(chat, { part: { method, fields, file }, replyTo, bytes }, signal) {
      if (method === "setMessageReaction") {
        // Setting a reaction twice is harmless, so a lost answer is retried rather than unknown.
        const outcome = await act(chat, method, fields, signal);
        return outcome.kind === "done" ? { kind: "accepted", channelMessageId: undefined } : outcome;
      }
      const quoted =
        (fields.reply_parameters as ReturnType<typeof targetOf> | undefined) ??
        (replyTo ? targetOf(replyTo) : undefined);
      const body = bodyFor(chat, {
        ...fields,
        message_thread_id: topicOf(chat),
        reply_parameters: quoting(chat, quoted),
      });
      const timeoutMs = CALL_TIMEOUT_MS + (file?.size_bytes ?? 0) / SLOWEST_UPLOAD;
      const upload = file && bytes && { ...file, bytes };
      const answer = await api.call<Message>(chat.credentials, method, body, {
        signal,
        timeoutMs,
        upload,
        mayWrite: chat.mayWrite,
      });
      if (answer.kind !== "ok") return toSendOutcome(answer);
      const { message_id } = answer.result;
      return {
        kind: "accepted",
        channelMessageId: Number.isSafeInteger(message_id) ? messageId(message_id, body.chat_id) : undefined,
      };
    },

    changes: {
      canEdit: (before, after) =>
        before.method === after.method && before.file?.id === after.file?.id && !/Reaction|Sticker/.test(after.method),

      edit(chat, { channelMessageId }, { method, fields }, signal) {
        const { text, entities, caption, caption_entities, reply_markup = { inline_keyboard: [] } } = fields;
        const target = targetOf(channelMessageId);
        return method === "sendMessage"
          ? act(chat, "editMessageText", { ...target, text, entities, reply_markup }, signal, "not modified")
          : act(
              chat,
              "editMessageCaption",
              { ...target, caption: caption ?? "", caption_entities },
              signal,
              "not modified",
            );
      },

      unsend(chat, { part, channelMessageId }, signal) {
        return part.method === "setMessageReaction"
          ? act(chat, part.method, { ...part.fields, reaction: [] }, signal, "react not found")
          : act(chat, "deleteMessage", targetOf(channelMessageId), signal, "delete not found");
      },
    },

    removeButtons(chat, { part, channelMessageId }, signal) {
      const shown = part.fields.reply_markup as InlineKeyboardMarkup;
      const inline_keyboard = shown.inline_keyboard.filter((row) => row.every((button) => "url" in button));
      const fields = { ...targetOf(channelMessageId), reply_markup: { inline_keyboard } };
      return act(chat, "editMessageReplyMarkup", fields, signal, "not modified");
    },

    showTyping: (chat, _latest, signal) =>
      act(chat, "sendChatAction", { action: "typing", message_thread_id: topicOf(chat) }, signal),

    showDraft(chat, { id, text }, signal) {
      const end = renderText(text, LIMITS.text_characters).at(-1);
      return act(
        chat,
        "sendMessageDraft",
        { draft_id: id, message_thread_id: topicOf(chat), text: "", ...end },
        signal,
      );
    },
  };
}
