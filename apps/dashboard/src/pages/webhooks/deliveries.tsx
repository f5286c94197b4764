import type { WebhookDelivery, WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { Send } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useList } from "../../lib/queries.ts";
import { Card, Empty, Listed, RowButton, Segmented, Table, Time } from "../../ui/index.ts";
import { DeliveryDialog } from "./delivery.tsx";
import { AttemptStatus, DeliveryStatus } from "./status.tsx";

const PAGE_SIZE = 25;
const FILTERS = { "": "All", pending: "Pending", failed: "Failed", delivered: "Delivered" };

/** The deliveries of all `endpoints`, or of `only` one. */
export function Deliveries({ endpoints, only }: { endpoints: WebhookEndpoint[]; only?: string }) {
  const { v1 } = useApp();
  const [status, setStatus] = useState("");
  const [open, setOpen] = useState<WebhookDelivery>();
  const list = useList<WebhookDelivery>(
    v1.url("/webhook_deliveries", { webhook_endpoint: only, status, limit: PAGE_SIZE }),
    ({ id }) => id,
  );
  const urlOf = (id: string) => endpoints.find((endpoint) => endpoint.id === id)?.url;

  const columns = [
    {
      header: "Status",
      cell: (delivery: WebhookDelivery) => (
        <RowButton onClick={() => setOpen(delivery)}>
          <DeliveryStatus delivery={delivery} />
        </RowButton>
      ),
    },
    {
      header: only ? "Event" : "Endpoint",
      wide: true,
      cell: ({ event, webhook_endpoint, attempts }: WebhookDelivery) => (
        <div class="mono truncate">{only ? event : (attempts.at(-1)?.url ?? urlOf(webhook_endpoint) ?? "Deleted")}</div>
      ),
    },
    {
      header: "Last answer",
      cell({ attempts }: WebhookDelivery) {
        const last = attempts.at(-1);
        return last && <AttemptStatus attempt={last} />;
      },
    },
    {
      header: "Attempts",
      wide: true,
      align: "right" as const,
      cell: ({ attempts }: WebhookDelivery) => attempts.length,
    },
    { header: "Created", align: "right" as const, cell: ({ created_at }: WebhookDelivery) => <Time at={created_at} /> },
  ];

  const empty = (
    <Empty icon={Send} title={status ? `No ${status} deliveries` : "No deliveries yet"}>
      Each event that is posted to an endpoint is listed here, with your server's answer.
    </Empty>
  );

  return (
    <>
      <Card
        flush
        title="Deliveries"
        actions={<Segmented label="Status" options={FILTERS} value={status} onChange={setStatus} />}
      >
        <Listed list={list} empty={empty}>
          <div class="hook-deliveries">
            <Table label="Delivery list" columns={columns} rows={list.items} rowKey={({ id }) => id} />
          </div>
        </Listed>
      </Card>
      {open && <DeliveryDialog first={open} endpoints={endpoints} onClose={() => setOpen(undefined)} />}
    </>
  );
}
