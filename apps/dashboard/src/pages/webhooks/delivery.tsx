import type { Event } from "@switchboard/shared/contract/events";
import type { WebhookDelivery, WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { Repeat, RotateCw, SkipForward } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { useGet } from "../../lib/queries.ts";
import { Button, Dialog, ErrorNote, Facts, Json, Link, Note, Time } from "../../ui/index.ts";
import { AttemptStatus, DeliveryStatus } from "./status.tsx";

interface Props {
  first: WebhookDelivery;
  endpoints: WebhookEndpoint[];
  onClose(): void;
}

export function DeliveryDialog({ first, endpoints, onClose }: Props) {
  const { admin, v1, to } = useApp();
  // A replay is a new delivery, which the dialog then follows.
  const [followed, setFollowed] = useState(first);
  const path = `/webhook_deliveries/${followed.id}`;
  const query = useGet<WebhookDelivery>(v1.url(path), { every: 1000 });
  const event = useGet<Event>(admin.url(`/deliveries/${followed.id}/body`));
  const delivery = query.data ?? followed;
  const { attempts, error, next_attempt_at, webhook_endpoint } = delivery;
  const endpoint = endpoints.find(({ id }) => id === webhook_endpoint);
  const isDisabled = endpoint?.status === "disabled";
  const conversation = event.data?.conversation?.id;

  const act = useAction(async (verb: "retry" | "skip" | "replay") => {
    if (verb === "replay") {
      const { data } = await v1.post<Page<WebhookDelivery>>(`/events/${first.event}/replay`, { webhook_endpoint });
      return setFollowed(data[0] ?? followed);
    }
    await v1.post(`${path}/${verb}`);
  });

  return (
    <Dialog title={delivery.id === first.id ? "Delivery" : "Replayed delivery"} wide onClose={onClose}>
      <Facts
        of={{
          Status: (
            <span role="status">
              <DeliveryStatus delivery={delivery} />
            </span>
          ),
          "Endpoint now": endpoint?.url ?? "Deleted",
          Event: event.data?.type,
          Conversation: conversation && (
            <Link to={to(`conversations/${conversation}`)} class="mono">
              {conversation}
            </Link>
          ),
          Id: <code>{delivery.id}</code>,
          "Merged into": delivery.merged_into && <code>{delivery.merged_into}</code>,
          Skipped: delivery.skipped_at && <Time at={delivery.skipped_at} exact />,
          Acknowledged: delivery.acked_at && <Time at={delivery.acked_at} exact />,
          [delivery.held_until ? "Ack due by" : "Next attempt"]: delivery.status === "pending" &&
            !isDisabled &&
            next_attempt_at && <Time at={next_attempt_at} exact />,
        }}
      />
      {isDisabled && (
        <Note tone="warning">This endpoint is disabled. A retry or a replay waits until it is enabled.</Note>
      )}
      {endpoint && (
        <div class="row">
          <Button small icon={RotateCw} busy={act.busy} onClick={() => act.run("retry")}>
            Retry now
          </Button>
          <Button
            small
            icon={Repeat}
            busy={act.busy}
            title="Send the event again, as a new delivery"
            onClick={() => act.run("replay")}
          >
            Replay
          </Button>
          {delivery.status === "pending" && (
            <Button
              small
              icon={SkipForward}
              title="Give up on it, which frees the events behind it"
              onClick={() => act.run("skip")}
            >
              Skip
            </Button>
          )}
        </div>
      )}
      <ErrorNote error={act.error ?? query.error} />
      {error && (
        <Note tone="warning">
          <p>
            <strong>The reply in the answer was not sent.</strong> {error.message}
          </p>
          <p>{error.hint}</p>
        </Note>
      )}
      <h3>Attempts</h3>
      {attempts.length === 0 && <p class="muted">None so far.</p>}
      <ol class="hook-attempts" aria-label="Attempts">
        {attempts.toReversed().map((attempt, index) => (
          <li key={attempts.length - index}>
            <div class="row">
              <AttemptStatus attempt={attempt} />
              <Time at={attempt.at} exact />
              <span class="muted">{attempt.duration_ms} ms</span>
            </div>
            {attempt.url && <p class="hint">{attempt.url}</p>}
            {attempt.failure && <p class="hook-failure">{attempt.failure}</p>}
            {attempt.response && <pre class="json">{attempt.response}</pre>}
          </li>
        ))}
      </ol>
      {event.data && (
        <details class="hook-body">
          <summary>{attempts.length > 0 || delivery.merged_into ? "What was posted" : "The event"}</summary>
          <Json value={event.data} />
        </details>
      )}
    </Dialog>
  );
}
