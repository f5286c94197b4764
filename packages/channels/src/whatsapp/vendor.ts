import { errors } from "@switchboard/shared/contract/errors";
import { text, validate } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import type { Vendor } from "../vendor.ts";
import { numberCredentials } from "./credentials.ts";
import { createWhatsApp } from "./whatsapp.ts";

const MetaId = v.pipe(
  v.string(),
  v.trim(),
  v.regex(/^\w{1,64}$/, "must be an id from Meta's console, not a phone number"),
);
const MetaSecret = v.pipe(
  text(2048),
  v.trim(),
  v.transform((pasted) => pasted.replace(/^Bearer\s+/i, "")),
  v.regex(/^[!-~]+$/, "must be given, with no spaces or line breaks in it"),
);

const WhatsAppNumber = v.strictObject({
  channel: v.literal("whatsapp"),
  phone_number_id: MetaId,
  business_account_id: MetaId,
  access_token: MetaSecret,
  app_secret: MetaSecret,
});

function refused(reason?: string): Error {
  if (reason === "number_not_found")
    return errors.invalid("phone_number_id", "names no number that this token may use");
  const hint = "Check `phone_number_id` and `business_account_id`, and use a system user's token that may manage them.";
  return errors.invalid("access_token", "was refused by Meta for this number", hint);
}

export const whatsapp: Vendor = {
  label: "WhatsApp",
  create: (settings) =>
    settings.whatsappEnabled
      ? createWhatsApp({ apiRoot: settings.whatsappApiRoot, simulatorRoot: settings.whatsappSimulatorRoot })
      : undefined,
  enabledBy: "WHATSAPP_ENABLED",
  senderNoun: "a WhatsApp number",
  sendsPerSecond: 80,
  chatRate: { everyMs: 6000, burst: 45 },
  connecting: {
    body: WhatsAppNumber,
    credentials: (body) => numberCredentials(validate(WhatsAppNumber, body)),
    refused,
    subscribesWith: "business_account_id",
  },
};
