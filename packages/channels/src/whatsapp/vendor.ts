import { errors } from "@switchboard/shared/contract/errors";
import { text, validate } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import type { Vendor } from "../vendor.ts";
import { NUMBER_FORM } from "./connect-form.ts";
import { numberCredentials, readCredentials } from "./credentials.ts";
import { forgetInChange } from "./forget.ts";
import { isSimulatedToken } from "./roots.ts";
import { checkCallback, WHATSAPP_SETTINGS, whatsappSettings } from "./settings.ts";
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
  settings: WHATSAPP_SETTINGS,
  create(settings) {
    const { WHATSAPP_ENABLED, WHATSAPP_API_ROOT: apiRoot } = whatsappSettings(settings);
    const simulatorRoot = settings.simulatorUrl && `${settings.simulatorUrl}/graph/v25.0`;
    return WHATSAPP_ENABLED ? createWhatsApp({ apiRoot, simulatorRoot }) : undefined;
  },
  tiers: [],
  advice: () => ({
    secret: "credentials",
    restore: "Mend the token or the account in Meta's console, then connect it again with `POST /v1/senders`.",
    reach: "Check the network and WHATSAPP_API_ROOT.",
  }),
  diagnose(settings, credentials) {
    const isMetas = (one: string) => !settings.simulatorUrl || !isSimulatedToken(readCredentials(one).access_token);
    return credentials.some(isMetas)
      ? checkCallback(settings.baseUrl, whatsappSettings(settings).WHATSAPP_API_ROOT)
      : [];
  },
  hookDocs: {
    caller: "Meta",
    proof: {
      in: "header",
      name: "X-Hub-Signature-256",
      description: "`sha256=` and the body's HMAC under the app secret.",
    },
    handshake: {
      "hub.mode": "`subscribe`.",
      "hub.verify_token": "The sender's `webhook.verify_token`.",
      "hub.challenge": "What to answer.",
    },
  },
  forget: forgetInChange,
  enabledBy: "WHATSAPP_ENABLED",
  senderNoun: "a WhatsApp number",
  sendsPerSecond: 80,
  chatRate: () => ({ everyMs: 6000, burst: 45 }),
  connecting: {
    body: WhatsAppNumber,
    form: NUMBER_FORM,
    credentials: (body) => numberCredentials(validate(WhatsAppNumber, body)),
    refused,
    subscribesWith: "business_account_id",
  },
};
