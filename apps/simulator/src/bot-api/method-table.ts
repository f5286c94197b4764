import type { Method } from "./call.ts";
import { answerCallbackQuery } from "./methods/answer-callback-query.ts";
import { deleteMessage } from "./methods/delete-message.ts";
import { editMessageCaption, editMessageReplyMarkup, editMessageText } from "./methods/edit-message.ts";
import { getFile } from "./methods/get-file.ts";
import { getMe } from "./methods/get-me.ts";
import { getUpdates } from "./methods/get-updates.ts";
import { sendChatAction } from "./methods/send-chat-action.ts";
import { sendFile } from "./methods/send-file.ts";
import { sendMessage } from "./methods/send-message.ts";
import { sendMessageDraft } from "./methods/send-message-draft.ts";
import { setMessageReaction } from "./methods/set-message-reaction.ts";
import { deleteWebhook, getWebhookInfo, setWebhook } from "./methods/webhook.ts";

const methods: Record<string, Method> = {
  getMe,
  getUpdates,
  setWebhook,
  deleteWebhook,
  getWebhookInfo,
  sendMessage,
  sendPhoto: sendFile("photo"),
  sendVideo: sendFile("video"),
  sendAnimation: sendFile("animation"),
  sendAudio: sendFile("audio"),
  sendVoice: sendFile("voice"),
  sendDocument: sendFile("document"),
  sendSticker: sendFile("sticker"),
  getFile,
  editMessageText,
  editMessageCaption,
  editMessageReplyMarkup,
  deleteMessage,
  answerCallbackQuery,
  setMessageReaction,
  sendChatAction,
  sendMessageDraft,
};

export const methodNames = Object.keys(methods);

const byLowerCaseName = new Map(Object.entries(methods).map(([name, method]) => [name.toLowerCase(), method]));

/** Method names are case-insensitive. */
export function findMethod(name: string): Method | undefined {
  return byLowerCaseName.get(name.toLowerCase());
}
