import type { UserFromGetMe, WebhookInfo } from "@grammyjs/types";
import { unwrap } from "../addresses.ts";
import type { Channel } from "../channel.ts";
import { textOf } from "../untrusted.ts";
import { createBotApi, FOREIGN_ANSWER } from "./bot-api.ts";
import { toFailure } from "./failures.ts";
import { ABILITIES } from "./limits.ts";
import { createOutbound } from "./outbound.ts";
import { planContent } from "./plan.ts";
import { createReceiving } from "./receiving.ts";

const PRIVACY_MODE =
  "In privacy mode, which is Telegram's default, a bot gets only commands and replies to it. Make the bot an admin of the group, " +
  "or send /setprivacy to @BotFather and then remove the bot and add it again.";

export function createTelegram(options: { apiRoot: string | undefined; linkRoot: string }): Channel {
  const api = createBotApi(options.apiRoot ?? "https://api.telegram.org");
  return {
    traits: { typingLastsMs: 5000, threads: true, tellsBots: true, privacyMode: PRIVACY_MODE },
    abilities: () => ABILITIES,

    readAddress(address) {
      const id = unwrap(address);
      if (!/^[1-9]\d{0,15}$/.test(id) || !Number.isSafeInteger(Number(id))) {
        return { problem: "must be a numeric Telegram user id: a bot cannot write to a username or a phone number" };
      }
      return { recipient: id, displayName: undefined, address: { user_id: id } };
    },

    link: ({ username }, joinCode) => `${options.linkRoot}/${username}${joinCode ? `?start=${joinCode}` : ""}`,

    async identify(token, signal) {
      const answer = await api.call<UserFromGetMe>(token, "getMe", {}, { signal, timeoutMs: 8000 });
      // A token of the wrong shape gets a 404.
      if (answer.kind === "error" && answer.status === 404) return { kind: "unauthorized" };
      if (answer.kind !== "ok") return toFailure(answer);
      const { id, first_name } = answer.result;
      const username = textOf(answer.result.username);
      if (!Number.isSafeInteger(id) || !username) return toFailure(FOREIGN_ANSWER);
      const displayName = textOf(first_name) ?? username;
      return { kind: "identity", vendorId: String(id), displayName, address: { username } };
    },

    async isDiverted(token, signal) {
      const answer = await api.call<WebhookInfo>(token, "getWebhookInfo", {}, { signal, timeoutMs: 8000 });
      return answer.kind === "ok" && Boolean(answer.result.url);
    },

    plan: planContent,
    ...createReceiving(api),
    ...createOutbound(api),
    close: api.close,
  };
}
