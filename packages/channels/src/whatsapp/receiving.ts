import type { Channel, Received } from "../channel.ts";
import { withFileRefusal } from "../file-refusal.ts";
import { amountOf, listOf, textOf } from "../untrusted.ts";
import { type NumberCredentials, readCredentials } from "./credentials.ts";
import { toFailure } from "./failures.ts";
import type { GraphApi } from "./graph-api.ts";
import { LIMITS } from "./limits.ts";
import { readCall, readMessage } from "./read-message.ts";
import { readNews, readStatus } from "./read-news.ts";
import { readPreference } from "./read-preference.ts";
import type { Change } from "./webhook.ts";

export function createReceiving(api: GraphApi): Pick<Channel, "source" | "reread" | "download"> {
  return {
    source: {
      kind: "webhook",
      read: (credentials, payloads, now) => readPushed(payloads, now, readCredentials(credentials)),
    },
    reread: (credentials, update, now) => ({
      kind: "received",
      cursor: null,
      ...readPushed([update], now, readCredentials(credentials)),
    }),

    async download(credentials, reference, signal) {
      const number = readCredentials(credentials);
      // The address lasts five minutes, so each attempt asks for a new one.
      const answer = await api.call<{ url?: string; file_size?: number | string }>(number, {
        path: [reference],
        signal,
      });
      if (answer.kind !== "ok") return withFileRefusal(toFailure(answer), answer);
      const { url, file_size } = answer.result;
      if (Number(textOf(file_size) ?? amountOf(file_size)) > LIMITS.inbound_file_bytes) return { kind: "too_large" };
      const stream = await api.fetchFile(number, textOf(url) ?? "", signal);
      if (!("reason" in stream)) return { kind: "stream", stream };
      return withFileRefusal({ kind: "unavailable", reason: stream.reason }, stream);
    },
  };
}

function readPushed(pushed: string[], now: number, number: NumberCredentials) {
  const found: Required<Pick<Received, "inbound" | "receipts" | "news">> = { inbound: [], receipts: [], news: [] };
  const counts = { ignored: 0, unreadable: 0 };
  const unread = new Set<string>();
  let current = "";

  /** One item that cannot be read does not cost its neighbours. */
  function each<T>(items: T[] | undefined, read: (item: T) => void): void {
    for (const item of listOf(items)) {
      try {
        read(item);
      } catch {
        counts.unreadable++;
        unread.add(current);
      }
    }
  }

  each(pushed, (payload) => {
    current = payload;
    const change: Change = JSON.parse(payload);
    const { messages, contacts, statuses, calls, user_preferences } = change.value;
    each(calls, (call) => {
      const inbound = readCall(call, listOf(contacts), now);
      if (inbound) found.inbound.push(inbound);
    });
    each(user_preferences, (preference) => {
      const choice = readPreference(preference, listOf(contacts), now);
      if (choice) found.inbound.push(choice);
    });
    if (change.field !== "messages") {
      const news = readNews(change);
      if (news) found.news.push(news);
      return;
    }
    each(messages, (message) => {
      const inbound = readMessage(message, listOf(contacts), now);
      if (inbound) found.inbound.push(inbound);
      else counts.ignored++;
    });
    each(statuses, (status) => {
      const { receipt, news } = readStatus(status, number);
      if (receipt) found.receipts.push(receipt);
      if (news) found.news.push(news);
    });
  });

  return { ...found, ...counts, ...(unread.size > 0 && { unread: [...unread] }) };
}
