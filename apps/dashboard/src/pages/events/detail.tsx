import type { Event } from "@switchboard/shared/contract/events";
import type { WebhookDelivery } from "@switchboard/shared/contract/webhooks";
import { Repeat } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { useGet } from "../../lib/queries.ts";
import { Button, Dialog, ErrorNote, Facts, Json, Link, Note, Time } from "../../ui/index.ts";
import { useEndpoints } from "../lists.ts";
import { DeliveryStatus } from "../webhooks/status.tsx";

export function EventDetail({ first, onClose }: { first: Event; onClose(): void }) {
  const { v1, to } = useApp();
  const event = useGet<Event>(v1.url(`/events/${first.id}`)).data ?? first;
  const deliveries = useGet<Page<WebhookDelivery>>(v1.url("/webhook_deliveries", { event: event.id }));
  const endpoints = useEndpoints().data ?? [];
  const isDisabled = endpoints.some(({ status, events }) => status === "disabled" && events.includes(event.type));
  const [replayed, setReplayed] = useState<number>();
  const replay = useAction(async () => {
    setReplayed((await v1.post<Page<WebhookDelivery>>(`/events/${event.id}/replay`)).data.length);
  });
  const links = deliveries.data?.data.map((delivery) => (
    <Link key={delivery.id} to={to(`webhooks/${delivery.webhook_endpoint}`)}>
      <DeliveryStatus delivery={delivery} />
    </Link>
  ));
  return (
    <Dialog title={event.type} wide onClose={onClose}>
      <div class="event-detail">
        <Facts
          of={{
            Event: <code>{event.id}</code>,
            Time: <Time at={event.created_at} exact />,
            Conversation: event.conversation && (
              <Link to={to(`conversations/${event.conversation.id}`)} class="mono">
                {event.conversation.id}
              </Link>
            ),
            Deliveries: links && (links.length > 0 ? <div class="row">{links}</div> : "None"),
          }}
        />
        <Button icon={Repeat} busy={replay.busy} onClick={() => replay.run()}>
          Replay
        </Button>
      </div>
      <ErrorNote error={replay.error ?? deliveries.error} />
      {replayed !== undefined && (
        <div role="status">
          {replayed === 0 ? (
            <Note tone="warning">
              {isDisabled
                ? "The endpoint that takes this type of event is disabled"
                : "No webhook endpoint takes this type of event"}
              , so nothing was sent.
            </Note>
          ) : (
            <Note tone="success">{`Queued again for ${replayed} ${replayed === 1 ? "endpoint" : "endpoints"}.`}</Note>
          )}
        </div>
      )}
      <Json value={event} />
    </Dialog>
  );
}
