import type { DeclaredSettings, Settings } from "@switchboard/shared/config/config";
import { flag, httpRoot } from "@switchboard/shared/config/fields";
import { isLoopback } from "@switchboard/shared/util/addresses";
import * as v from "valibot";
import { type Diagnosis, valuesOf } from "../vendor.ts";

const PRIVATE_HOST =
  /^((10|192\.168|169\.254|172\.(1[6-9]|2\d|3[01]))\.[\d.]+|\[f[cde].*|[^.:]+|.*\.(local|internal|lan))$/;

const GRAPH_API = "https://graph.facebook.com/v25.0";

export const WHATSAPP_SETTINGS = {
  WHATSAPP_ENABLED: { schema: v.optional(flag, "false"), prefer: "set" },
  WHATSAPP_API_ROOT: {
    schema: v.optional(httpRoot(GRAPH_API), GRAPH_API),
    prefer: "majority",
    onlyWith: "WHATSAPP_ENABLED",
  },
} satisfies DeclaredSettings;

export const whatsappSettings = (settings: Settings) => valuesOf(WHATSAPP_SETTINGS, settings);

function isPrivate(url: string): boolean {
  const { hostname } = new URL(url);
  return isLoopback(hostname) || PRIVATE_HOST.test(hostname);
}

/** Judges BASE_URL by its form, since only Meta can tell whether it gets through. A local simulator needs no public address. */
export function checkCallback(baseUrl: string, apiRoot: string): Diagnosis[] {
  if (isPrivate(apiRoot) || (/^https:/i.test(baseUrl) && !isPrivate(baseUrl))) return [];
  const fix = "Set it to a public https address, connect each number again, and give Meta the new `webhook.url`.";
  return [{ problem: "Meta cannot call BASE_URL, so WhatsApp numbers receive nothing.", fix }];
}
