import type { File, Update } from "@grammyjs/types";
import type { Channel } from "../channel.ts";
import { withFileRefusal } from "../file-refusal.ts";
import { textOf } from "../untrusted.ts";
import { type BotApi, FOREIGN_ANSWER } from "./bot-api.ts";
import { toFailure } from "./failures.ts";
import { queryIdOf } from "./ids.ts";
import { ALLOWED_UPDATES, readUpdates } from "./inbound.ts";

const CALL_TIMEOUT_MS = 10_000;

export function createReceiving(api: BotApi): Pick<Channel, "source" | "reread" | "acknowledge" | "download"> {
  return {
    reread: (_, update) => readUpdates([JSON.parse(update)], null),

    source: {
      kind: "poll",
      async poll(token, { cursor, waitSeconds }, signal) {
        const offset = cursor === null ? undefined : Number(cursor);
        const body = { offset, timeout: waitSeconds, allowed_updates: ALLOWED_UPDATES };
        // A poll can hang without closing, so it has a deadline of our own. Telegram may hold any poll for 3 s.
        const timeoutMs = (waitSeconds * 1.2 + 5) * 1000;
        const answer = await api.call<Update[]>(token, "getUpdates", body, { signal, timeoutMs });
        if (answer.kind === "ok") {
          if (Array.isArray(answer.result)) return readUpdates(answer.result, cursor);
          return toFailure(FOREIGN_ANSWER);
        }
        if (answer.kind !== "error" || answer.status !== 409) return toFailure(answer);

        // Connecting a bot hands its updates to us. Deleting its webhook keeps those that wait.
        if (/webhook/i.test(answer.description)) {
          await api.call(token, "deleteWebhook", {}, { signal, timeoutMs: CALL_TIMEOUT_MS });
        }
        return { kind: "unavailable", reason: answer.description, conflict: true };
      },
    },

    async acknowledge(token, inbound, signal) {
      const taps = inbound.flatMap((it) => (it.kind === "tap" ? queryIdOf(it.channelMessageId) : []));
      const limits = { signal, timeoutMs: CALL_TIMEOUT_MS };
      await Promise.all(
        taps.map((callback_query_id) => api.call(token, "answerCallbackQuery", { callback_query_id }, limits)),
      );
    },

    async download(token, file_id, signal) {
      const answer = await api.call<File>(token, "getFile", { file_id }, { signal, timeoutMs: CALL_TIMEOUT_MS });
      if (answer.kind === "error" && answer.description.includes("too big")) return { kind: "too_large" };
      if (answer.kind !== "ok") return withFileRefusal(toFailure(answer), answer);
      const path = textOf(answer.result.file_path);
      if (!path) return { kind: "unavailable", reason: "Telegram gave no path for the file" };
      const stream = await api.fetchFile(token, path, signal);
      if (!("reason" in stream)) return { kind: "stream", stream };
      return withFileRefusal({ kind: "unavailable", reason: stream.reason }, stream);
    },
  };
}
