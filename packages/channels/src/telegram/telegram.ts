import type { Message, Update, UserFromGetMe } from "@grammyjs/types";
import { errors } from "@switchboard/shared/contract/errors";
import { countCodePoints, storableText } from "@switchboard/shared/contract/text";
import type { Channel } from "../channel.ts";
import { createBotApi } from "./bot-api.ts";
import { toSendOutcome, toTrouble } from "./failures.ts";
import { ALLOWED_UPDATES, readUpdates } from "./inbound.ts";

const MAX_TEXT = 4096;
const POLL_SECONDS = 25;
const CALL_TIMEOUT_MS = 20_000;

export function createTelegram(options: { apiRoot: string | undefined; linkRoot: string }): Channel {
  const api = createBotApi(options.apiRoot ?? "https://api.telegram.org");
  return {
    abilities: {
      content: {
        text: "native",
        media: "unsupported",
        voice: "unsupported",
        buttons: "unsupported",
        reaction: "unsupported",
        template: "unsupported",
      },
      actions: { reply_to: true, edit: false, unsend: false, typing: false, read: false },
      limits: { text_characters: MAX_TEXT },
    },
    warmsUp: false,

    readAddress(address) {
      const id = /^\s*([1-9]\d{0,15})\s*$/.exec(address)?.[1];
      if (!id || !Number.isSafeInteger(Number(id))) return { problem: "must be a numeric Telegram user id" };
      return { recipient: id, displayName: undefined, address: { user_id: id } };
    },

    async identify(token, signal) {
      const answer = await api.call<UserFromGetMe>(token, "getMe", {}, { signal, timeoutMs: 8000 });
      // A token of the wrong shape gets a 404.
      if (answer.kind === "error" && answer.status === 404) return { kind: "unauthorized" };
      if (answer.kind !== "ok") return toTrouble(answer);
      const { id, first_name, username } = answer.result;
      return { kind: "identity", vendorId: String(id), displayName: storableText(first_name), address: { username } };
    },

    async receive(token, cursor, signal) {
      const offset = cursor === null ? undefined : Number(cursor);
      const body = { offset, timeout: POLL_SECONDS, allowed_updates: ALLOWED_UPDATES };
      // A poll can hang without closing, so it has a deadline of our own.
      const limits = { signal, timeoutMs: (POLL_SECONDS + 10) * 1000 };
      const answer = await api.call<Update[]>(token, "getUpdates", body, limits);
      return answer.kind === "ok" ? readUpdates(answer.result, cursor) : toTrouble(answer);
    },

    refuse(content) {
      if (content.type !== "text") {
        const message = `Telegram cannot show ${content.type} content.`;
        return errors.unsupportedContent("content.type", message, "Send text instead.").refusal;
      }
      const { text, format } = content;
      if (format === "markdown") {
        const hint = "Leave `format` out to send the text as it is.";
        return errors.unsupportedContent("content.format", "Markdown cannot be shown on Telegram yet.", hint).refusal;
      }
      if (text.length <= MAX_TEXT || countCodePoints(text) <= MAX_TEXT) return undefined;
      const message = `Telegram shows at most ${MAX_TEXT} characters in a message.`;
      return errors.unsupportedContent("content.text", message, "Send it as several messages.").refusal;
    },

    async send(token, { recipient, content, replyTo }, signal) {
      const body = {
        chat_id: Number(recipient),
        text: content.type === "text" ? content.text : undefined,
        reply_parameters: replyTo ? { message_id: Number(replyTo), allow_sending_without_reply: true } : undefined,
      };
      const answer = await api.call<Message>(token, "sendMessage", body, { signal, timeoutMs: CALL_TIMEOUT_MS });
      if (answer.kind !== "ok") return toSendOutcome(answer);
      return { kind: "accepted", channelMessageId: String(answer.result.message_id) };
    },

    link: ({ username }, joinCode) => `${options.linkRoot}/${username}${joinCode ? `?start=${joinCode}` : ""}`,
    close: api.close,
  };
}
