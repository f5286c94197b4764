import type { Event } from "@switchboard/shared/contract/events";
import { Activity, Pause, Play } from "lucide-preact";
import { useState } from "preact/hooks";
import { Badge, Button, Card, Empty, ErrorNote, Loaded, LoadMore, PageHeader, Table, Time } from "../../ui/index.ts";
import { EVENT_TONES, EVENT_TYPES } from "../event-types.ts";
import { EventDetail } from "./detail.tsx";
import { summaryOf } from "./summary.ts";
import { useLog } from "./use-log.ts";
import "./events.css";

export function EventsPage() {
  const [type, setType] = useState("");
  const [open, setOpen] = useState<Event>();
  const log = useLog(type);
  const paused = log.missed !== undefined;
  const columns = [
    {
      header: "Type",
      cell: (event: Event) => (
        <button type="button" class="event-open" aria-haspopup="dialog" onClick={() => setOpen(event)}>
          <Badge tone={EVENT_TONES[event.type]}>{event.type}</Badge>
        </button>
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
        title={paused ? "Paused" : "Live"}
        description={paused ? `${log.missed} new since the pause` : "New events appear at the top."}
        actions={
          <Button small icon={paused ? Play : Pause} onClick={paused ? log.resume : log.pause}>
            {paused ? "Resume" : "Pause"}
          </Button>
        }
      >
        <Loaded query={log.query}>
          {() =>
            log.events.length === 0 ? (
              <Empty icon={Activity} title={type ? `No ${type} events` : "No events yet"}>
                The next one appears here as it happens.
              </Empty>
            ) : (
              <div class="event-log">
                <Table label="Event log" columns={columns} rows={log.events} rowKey={({ id }) => id} />
              </div>
            )
          }
        </Loaded>
        <ErrorNote error={log.error} />
        <LoadMore list={log} />
      </Card>
      {open && <EventDetail event={open} onClose={() => setOpen(undefined)} />}
    </>
  );
}
