import type { WebhookAttempt, WebhookDelivery, WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { Badge } from "../../ui/index.ts";
import { useEndpoints } from "../lists.ts";

export function DeliveryStatus({ delivery }: { delivery: WebhookDelivery }) {
  const { status, attempts, error, held_until, merged_into } = delivery;
  const isDisabled = useEndpoints().data?.some((it) => it.id === delivery.webhook_endpoint && it.status === "disabled");
  if (delivery.skipped_at) return <Badge>Skipped</Badge>;
  if (status === "pending" && isDisabled) return <Badge tone="warning">Endpoint disabled</Badge>;
  if (held_until) return <Badge tone="info">Held</Badge>;
  if (merged_into && status !== "failed") return <Badge>Merged</Badge>;
  if (status === "failed") return <Badge tone="danger">Failed</Badge>;
  if (status === "pending")
    return attempts.length > 0 ? <Badge tone="warning">Retrying</Badge> : <Badge>Pending</Badge>;
  return error ? <Badge tone="warning">Reply refused</Badge> : <Badge tone="success">Delivered</Badge>;
}

export function AttemptStatus({ attempt: { status_code, failure } }: { attempt: WebhookAttempt }) {
  const succeeded = !failure && status_code !== undefined && status_code >= 200 && status_code < 300;
  return <Badge tone={succeeded ? "success" : "danger"}>{status_code ? `HTTP ${status_code}` : "No answer"}</Badge>;
}

export function EndpointStatus({ endpoint }: { endpoint: WebhookEndpoint }) {
  return endpoint.status === "enabled" ? <Badge tone="success">Enabled</Badge> : <Badge>Disabled</Badge>;
}
