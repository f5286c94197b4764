import type { OperatorApp } from "@switchboard/shared/contract/admin";
import type { Sender } from "@switchboard/shared/contract/resources";
import type { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { api } from "../lib/api.ts";
import { useApp } from "../lib/context.ts";
import { useSettled } from "../lib/hooks.ts";
import { useAll, useList } from "../lib/queries.ts";

// Lists that several pages need.

export const useSenders = () => useAll<Sender>(useApp().v1.url("/senders", { limit: 100 }));

export const useEndpoints = () => useAll<WebhookEndpoint>(useApp().v1.url("/webhook_endpoints", { limit: 100 }));

/** For an operator: the apps that match what is being typed. */
export const useAppSearch = (typed: string) =>
  useList<OperatorApp>(api.url("/operator/apps", { q: useSettled(typed) }), ({ app }) => app.id);
