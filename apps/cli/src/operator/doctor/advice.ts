import type { Settings } from "@switchboard/shared/config/config";
import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { isLocalOnly } from "../../settings/loopback.ts";
import { type Finding, failure } from "./findings.ts";

/** What to tell the operator about one kind of sender. */
export interface Advice {
  secret: string;
  restore: string;
  reach: string;
  enableActions?: string;
}

export const SANDBOX_BOT: Advice = {
  secret: "a token",
  restore: "Copy its current token from @BotFather into TELEGRAM_SANDBOX_TOKEN.",
  reach: "Check the network and TELEGRAM_API_ROOT.",
};

export function adviceFor({ channel, app_id, reply_only }: SenderRow): Advice {
  if (channel === "imessage") {
    const flags = `${app_id ? `--app ${app_id}` : "--shared"}${reply_only ? "" : " --can-start"}`;
    return {
      secret: "a password",
      restore: `Run \`switchboard lines connect ${flags}\` with the relay's --url and current --password.`,
      reach: "Check that the Mac is awake, that BlueBubbles runs, and that this machine can reach it.",
      enableActions: "For replies, reactions, typing and edits, turn it on in BlueBubbles and connect its helper.",
    };
  }
  if (channel === "whatsapp") {
    return {
      secret: "credentials",
      restore: "Mend the token or the account in Meta's console, then connect it again with `POST /v1/senders`.",
      reach: "Check the network and WHATSAPP_API_ROOT.",
    };
  }
  const restore = "Connect it again with `POST /v1/senders`.";
  if (channel === "telegram") {
    return { ...SANDBOX_BOT, restore: app_id ? restore : "Restart a poller with a valid token." };
  }
  return { secret: "credentials", restore, reach: `Check that this machine can reach ${CHANNEL_NAMES[channel]}.` };
}

const PRIVATE_HOST =
  /^((10|192\.168|169\.254|172\.(1[6-9]|2\d|3[01]))\.[\d.]+|\[f[cde].*|[^.:]+|.*\.(local|internal|lan))$/;

/** Judges the address by its form, since only Meta can tell whether it gets through. A local simulator needs neither. */
export function* checkCallback({ baseUrl, whatsappApiRoot }: Settings): Generator<Finding> {
  const isPrivate = (url: string) =>
    isLocalOnly({ host: "localhost", baseUrl: url }) || PRIVATE_HOST.test(new URL(url).hostname);
  if (isPrivate(whatsappApiRoot) || (/^https:/i.test(baseUrl) && !isPrivate(baseUrl))) return;
  yield failure(
    "Meta cannot call BASE_URL, so WhatsApp numbers receive nothing.",
    "Set it to a public https address, connect each number again, and give Meta the new `webhook.url`.",
  );
}
