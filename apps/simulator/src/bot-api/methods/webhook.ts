import type { WebhookInfo } from "@grammyjs/types";
import { badRequest } from "../../http/bot-api-errors.ts";
import { forgetUpdates, pendingUpdates } from "../../world/updates.ts";
import { rememberAllowedUpdates } from "../allowed-updates.ts";
import type { Call } from "../call.ts";

/** The address is only recorded, for its effect on polling: the simulator never calls out. */
export function setWebhook(call: Call): true {
  const url = call.params.string("url");
  if (url !== "" && !(/^https:\/\//i.test(url) && URL.canParse(url))) {
    throw badRequest("bad webhook: An HTTPS URL must be provided for webhook");
  }
  rememberAllowedUpdates(call);
  return replaceWebhook(call, url);
}

export function deleteWebhook(call: Call): true {
  return replaceWebhook(call, "");
}

export function getWebhookInfo({ world, bot }: Call): WebhookInfo {
  return {
    url: bot.webhookUrl,
    has_custom_certificate: false,
    pending_update_count: pendingUpdates(world, bot).length,
    allowed_updates: bot.allowedUpdates.length > 0 ? (bot.allowedUpdates as WebhookInfo["allowed_updates"]) : undefined,
  };
}

function replaceWebhook({ world, bot, params }: Call, webhookUrl: string): true {
  if (params.boolean("drop_pending_updates")) forgetUpdates(world, bot, bot.nextUpdateId);
  if (webhookUrl !== bot.webhookUrl) world.commit({ type: "settings", botId: bot.id, settings: { webhookUrl } });
  return true;
}
