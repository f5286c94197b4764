import type { Broadcast, BroadcastRecipient } from "@switchboard/shared/contract/broadcasts";
import { useApp } from "../../lib/context.ts";
import { useGet, useList } from "../../lib/queries.ts";
import { explainError } from "../../lib/words.ts";
import { previewOf } from "../conversations/describe.ts";
import "./broadcasts.css";
import { Megaphone } from "lucide-preact";
import { useState } from "preact/hooks";
import {
  Badge,
  Button,
  Card,
  Confirm,
  Empty,
  ErrorNote,
  Facts,
  Link,
  Listed,
  Loaded,
  LoadMore,
  Note,
  PageHeader,
  Segmented,
  Table,
  Time,
} from "../../ui/index.ts";

const FILTERS = { "": "All", waiting: "Waiting", sent: "Sent", failed: "Failed", skipped: "Skipped" };
const BADGES = {
  running: ["info", "Running"],
  completed: ["success", "Completed"],
  cancelled: ["neutral", "Cancelled"],
  waiting: ["info", "Waiting"],
  sent: ["success", "Sent"],
  failed: ["danger", "Failed"],
  skipped: ["neutral", "Skipped"],
} as const;

const Status = ({ of }: { of: keyof typeof BADGES }) => <Badge tone={BADGES[of][0]}>{BADGES[of][1]}</Badge>;

function BroadcastStatus({ status, held_by, counts: { sent, failed } }: Broadcast) {
  if (held_by) return <Badge tone="warning">Held</Badge>;
  if (status !== "completed" || failed === 0) return <Status of={status} />;
  return sent === 0 ? <Status of="failed" /> : <Badge tone="warning">Some failed</Badge>;
}

const textOfBroadcast = ({ content }: Broadcast) =>
  content ? previewOf(content).slice(0, 120) : "A message of their own for each";

function Progress({ counts: { waiting, sent, failed, skipped } }: Broadcast) {
  const done = sent + failed + skipped;
  return (
    <div class="broadcast-progress">
      <progress aria-label="Progress" max={done + waiting} value={done} />
      <span class="hint">
        {sent} sent, {failed} failed, {skipped} skipped, {waiting} waiting
      </span>
    </div>
  );
}

export const BroadcastsPage = ({ id }: { id?: string }) => (id ? <OneBroadcast key={id} id={id} /> : <AllBroadcasts />);

function AllBroadcasts() {
  const { v1, to } = useApp();
  const list = useList<Broadcast>(v1.url("/broadcasts"), ({ id }) => id);
  const empty = (
    <Empty icon={Megaphone} title="No broadcasts yet">
      Begin one with <code>switchboard broadcast</code> or <code>POST /v1/broadcasts</code>.
    </Empty>
  );
  return (
    <>
      <PageHeader title="Broadcasts" description="One message to many people, at the pace that its sender allows." />
      <Card flush>
        <Listed list={list} empty={empty}>
          <Table
            label="Broadcast list"
            rows={list.items}
            rowKey={({ id }) => id}
            columns={[
              {
                header: "Message",
                cell: (it) => (
                  <Link class="broadcast-text" to={to(`broadcasts/${it.id}`)}>
                    {textOfBroadcast(it)}
                  </Link>
                ),
              },
              {
                header: "Status",
                cell: (it) => <BroadcastStatus {...it} />,
              },
              { header: "Progress", cell: (it) => <Progress {...it} /> },
              { header: "Created", wide: true, align: "right", cell: ({ created_at }) => <Time at={created_at} /> },
            ]}
          />
        </Listed>
      </Card>
    </>
  );
}

function OneBroadcast({ id }: { id: string }) {
  const { v1 } = useApp();
  const query = useGet<Broadcast>(v1.url(`/broadcasts/${id}`));
  const [asking, setAsking] = useState(false);
  return (
    <>
      <PageHeader
        title="Broadcast"
        actions={
          query.data?.status === "running" && (
            <Button variant="danger" onClick={() => setAsking(true)}>
              Cancel the rest…
            </Button>
          )
        }
      />
      <Loaded query={query}>
        {(it) => (
          <>
            {it.held_by && (
              <Note tone="warning">{it.held_by.message} The rest go on by themselves once that has passed.</Note>
            )}
            <Card>
              <Facts
                of={{
                  Message: textOfBroadcast(it),
                  Status: <BroadcastStatus {...it} />,
                  Begins: it.send_at && <Time at={it.send_at} exact />,
                  Created: <Time at={it.created_at} exact />,
                  Ended: it.ended_at && <Time at={it.ended_at} exact />,
                }}
              />
              <Progress {...it} />
            </Card>
            <Recipients broadcast={id} />
          </>
        )}
      </Loaded>
      {asking && (
        <Confirm
          title="Cancel the rest?"
          action="Cancel broadcast"
          onConfirm={() => v1.delete(`/broadcasts/${id}`)}
          onClose={() => setAsking(false)}
        >
          Those who are still waiting will get nothing. What has been sent stays.
        </Confirm>
      )}
    </>
  );
}

function Recipients({ broadcast }: { broadcast: string }) {
  const [status, setStatus] = useState("");
  const list = useList<BroadcastRecipient>(
    useApp().v1.url(`/broadcasts/${broadcast}/recipients`, { status, limit: 50 }),
    ({ id }) => id,
  );
  return (
    <Card
      flush
      title="Recipients"
      actions={<Segmented label="Outcome" options={FILTERS} value={status} onChange={setStatus} />}
    >
      <ErrorNote error={list.error} retry={list.reload} />
      {list.isEmpty && <Empty icon={Megaphone} title="Nobody" />}
      {list.items.length > 0 && (
        <Table
          label="Recipient list"
          rows={list.items}
          rowKey={({ id }) => id}
          columns={[
            {
              header: "To",
              cell: ({ address, contact }) => <span class="broadcast-text">{address ?? contact ?? "Erased"}</span>,
            },
            { header: "Outcome", cell: (it) => <Status of={it.status} /> },
            {
              header: "Why",
              cell: ({ error }) => <span class="broadcast-text">{error && explainError({ ...error, hint: "" })}</span>,
            },
          ]}
        />
      )}
      <LoadMore list={list} />
    </Card>
  );
}
