import type { Method } from "./call.ts";
import { getMe } from "./methods/get-me.ts";
import { getUpdates } from "./methods/get-updates.ts";
import { sendMessage } from "./methods/send-message.ts";
import { deleteWebhook, getWebhookInfo, setWebhook } from "./methods/webhook.ts";

const methods: Record<string, Method> = { getMe, getUpdates, setWebhook, deleteWebhook, getWebhookInfo, sendMessage };

export const methodNames = Object.keys(methods);

const byLowerCaseName = new Map(Object.entries(methods).map(([name, method]) => [name.toLowerCase(), method]));

/** Method names are case-insensitive. */
export function findMethod(name: string): Method | undefined {
  return byLowerCaseName.get(name.toLowerCase());
}
