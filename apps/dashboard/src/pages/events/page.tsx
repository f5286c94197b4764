import type { Event } from "@switchboard/shared/contract/events";
import { Activity, Pause, Play } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useGet, useIsLive, useList } from "../../lib/queries.ts";
import { Badge, Button, Card, Empty, Listed, PageHeader, RowButton, Table, Time } from "../../ui/index.ts";
import { EVENT_TONES, EVENT_TYPES } from "../event-types.ts";
import { EventDetail } from "./detail.tsx";
import { summaryOf } from "./summary.ts";
import "./events.css";

export function EventsPage() {
  const [type, setType] = useState("");
  const [open, setOpen] = useState<Event>();
  const { admin, v1, status } = useApp();
  /** The newest event that is shown during a pause. */
  const [until, setUntil] = useState<string>();
  const paused = until !== undefined;
  const log = useList<Event>(admin.url("/recent-events", { type, until, limit: 50 }), ({ id }) => id, {
    param: "before",
  });
  const missed = useGet<Page<Event>>(until && v1.url("/events", { type, after: until, limit: 100 })).data;
  const isLive = useIsLive() && status === "active";
  const columns = [
    {
      header: "Type",
      cell: (event: Event) => (
        <RowButton onClick={() => setOpen(event)}>
          <Badge tone={EVENT_TONES[event.type]}>{event.type}</Badge>
        </RowButton>
      ),
    },
    {
      header: "Summary",
      cell: (event: Event) => (
        <div class="truncate">
          {event.webhook_status && <Badge tone="danger">Webhook failed</Badge>} {summaryOf(event)}
        </div>
      ),
    },
    { header: "Id", wide: true, cell: (event: Event) => <code class="muted">{event.id}</code> },
    { header: "Time", wide: true, cell: (event: Event) => <Time at={event.created_at} exact /> },
  ];
  const empty = (
    <Empty icon={Activity} title={type ? `No ${type} events` : "No events yet"}>
      The next one appears here as it happens.
    </Empty>
  );
  return (
    <>
      <PageHeader
        title="Events"
        description="Everything that happens in this app, as your agent gets it."
        actions={
          <select aria-label="Event type" value={type} onChange={(event) => setType(event.currentTarget.value)}>
            <option value="">All types</option>
            {EVENT_TYPES.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        }
      />
      <Card
        flush
        title={paused ? "Paused" : isLive ? "Live" : "Not live"}
        description={
          paused
            ? `${missed?.data.length ?? 0}${missed?.has_more ? "+" : ""} new since the pause`
            : isLive && "New events appear at the top."
        }
        actions={
          <Button
            small
            icon={paused ? Play : Pause}
            disabled={!paused && log.items.length === 0}
            onClick={() => setUntil(paused ? undefined : log.items[0]?.id)}
          >
            {paused ? "Resume" : "Pause"}
          </Button>
        }
      >
        <Listed list={log} empty={empty}>
          <div class="event-log">
            <Table label="Event log" columns={columns} rows={log.items} rowKey={({ id }) => id} />
          </div>
        </Listed>
      </Card>
      {open && <EventDetail first={open} onClose={() => setOpen(undefined)} />}
    </>
  );
}
