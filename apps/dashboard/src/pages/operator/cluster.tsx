import type { ClusterState } from "@switchboard/shared/contract/admin";
import { CircleCheck, RadioTower } from "lucide-preact";
import { api } from "../../lib/api.ts";
import { useGet } from "../../lib/queries.ts";
import { Badge, Card, Empty, Loaded, Note, PageHeader, Table } from "../../ui/index.ts";
import { COUNT, formatDuration } from "../charts/scale.ts";
import { Tiles } from "../charts/tiles.tsx";

const REFRESH_SECONDS = 5;
/** Work is due for a moment before any worker takes it. */
const LATE_SECONDS = 10;

const ROLES: Record<string, { label: string; job: string; without: string }> = {
  gate: { label: "Gates", job: "Send messages", without: "no message is sent" },
  dispatcher: { label: "Dispatchers", job: "Deliver webhooks", without: "no webhook is delivered" },
  poller: { label: "Pollers", job: "Read the channels", without: "no message is received" },
};
const QUEUES = { send: "Sends", webhook: "Webhooks", inbound: "Inbound" };
const STATES = {
  running: { label: "Running", tone: "success", meaning: "A worker has it." },
  postponed: {
    label: "Postponed",
    tone: "neutral",
    meaning: "Waits for a retry, a pause, a sender or a suspended app.",
  },
  capped: { label: "Capped", tone: "info", meaning: "Behind its own app's calls or retries." },
  due: { label: "Due", tone: "warning", meaning: "Waits for a free worker." },
} as const;
const SENDER_STATES: Record<string, string> = {
  active: "Active",
  throttled: "Throttled",
  flagged: "Flagged",
  banned: "Disconnected",
  polling_conflict: "Read by another program",
  channel_unreachable: "Channel unreachable",
  webhook_refused: "Wrong webhook signature",
};

export function ClusterPage() {
  const cluster = useGet<ClusterState>(api.url("/operator/cluster"), { every: REFRESH_SECONDS * 1000 });
  return (
    <>
      <PageHeader
        title="Workers and backlog"
        description={`The whole cluster, refreshed every ${REFRESH_SECONDS} seconds.`}
      />
      <Loaded query={cluster}>
        {(state) => (
          <>
            <Alarms {...state} />
            <Headline {...state} />
            <Backlog {...state} />
            <SenderCounts {...state} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Alarms({ workers, backlog, set_aside, standby }: ClusterState) {
  const late = backlog.filter(({ state, overdue_seconds }) => state === "due" && overdue_seconds > LATE_SECONDS);
  return (
    <>
      {workers
        .filter(({ count }) => count === 0)
        .map(({ role }) => (
          <Note key={role} tone="danger">
            No {role} is running, so {ROLES[role]?.without ?? "its work waits"}. Start one with{" "}
            <code>switchboard serve {role}</code>.
          </Note>
        ))}
      {set_aside.length > 0 && (
        <Note tone="danger">
          Set aside after repeated faults:{" "}
          {set_aside.map(({ kind, count }) => `${COUNT.format(count)} ${kind}`).join(", ")}. See it with{" "}
          <code>switchboard set-aside list</code>.
        </Note>
      )}
      {standby.map(({ role, process, setting }) => (
        <Note key={role + process} tone="warning">
          The {role} on {process} takes no work, because its <code>{setting}</code> differs from its peers'.
        </Note>
      ))}
      {late.map(({ kind, overdue_seconds }) => (
        <Note key={kind} tone="warning">
          {QUEUES[kind]}: work has waited {formatDuration(overdue_seconds * 1000)} for a worker. If that keeps growing,
          add one.
        </Note>
      ))}
    </>
  );
}

function Headline({ workers, backlog }: ClusterState) {
  const roles = workers.map(({ role, count }) => ({
    label: ROLES[role]?.label ?? role,
    value: COUNT.format(count),
    note: ROLES[role]?.job,
    alarming: count === 0,
  }));
  const queued = backlog.reduce((sum, { items }) => sum + items, 0);
  return <Tiles of={[...roles, { label: "Queued", value: COUNT.format(queued), note: "In all queues" }]} />;
}

function Backlog({ backlog }: ClusterState) {
  const rowKey = ({ kind, state }: ClusterState["backlog"][number]) => `${kind} ${state}`;
  const rows = backlog.filter(({ items }) => items > 0).sort((a, b) => rowKey(a).localeCompare(rowKey(b)));
  return (
    <Card flush title="Backlog">
      {rows.length === 0 ? (
        <Empty icon={CircleCheck} title="Nothing is waiting">
          Every queue is empty.
        </Empty>
      ) : (
        <Table
          label="Backlog"
          rows={rows}
          rowKey={rowKey}
          columns={[
            { header: "Queue", cell: ({ kind }) => QUEUES[kind] },
            { header: "State", cell: ({ state }) => <Badge tone={STATES[state].tone}>{STATES[state].label}</Badge> },
            { header: "Meaning", wide: true, cell: ({ state }) => <span class="muted">{STATES[state].meaning}</span> },
            { header: "Items", align: "right", cell: ({ items }) => COUNT.format(items) },
            { header: "Oldest", align: "right", cell: ({ oldest_seconds }) => formatDuration(oldest_seconds * 1000) },
          ]}
        />
      )}
    </Card>
  );
}

function SenderCounts({ senders }: ClusterState) {
  const states = [...new Set(senders.map(({ state }) => state))].sort();
  const countOf = (kind: string) => (state: string) =>
    COUNT.format(senders.find((it) => it.kind === kind && it.state === state)?.count ?? 0);
  return (
    <Card flush title="Senders">
      {states.length === 0 ? (
        <Empty icon={RadioTower} title="No senders yet" />
      ) : (
        <Table
          label="Senders by state"
          rows={states}
          rowKey={String}
          columns={[
            { header: "State", cell: (state) => SENDER_STATES[state] ?? state },
            { header: "Sandbox", align: "right", cell: countOf("shared") },
            { header: "Apps' own", align: "right", cell: countOf("dedicated") },
          ]}
        />
      )}
    </Card>
  );
}
