import type { OperatorApp } from "@switchboard/shared/contract/admin";
import { Search } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { useApps } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import {
  Badge,
  Button,
  bindValue,
  Card,
  Confirm,
  Empty,
  ErrorNote,
  Link,
  Listed,
  PageHeader,
  Table,
  Time,
  toast,
} from "../../ui/index.ts";
import { useAppSearch } from "../lists.ts";
import "./operator.css";

const STATUSES = {
  active: <Badge tone="success">Active</Badge>,
  suspended: <Badge tone="danger">Suspended</Badge>,
  deleted: <Badge>Deleted</Badge>,
};

export function AllAppsPage() {
  const openable = new Set(useApps().map(({ app }) => app.id));
  const [typed, setTyped] = useState("");
  const list = useAppSearch(typed);
  const [suspending, setSuspending] = useState<OperatorApp>();

  async function change({ app }: OperatorApp, verb: "suspend" | "resume") {
    const { status } = await api.post<OperatorApp>(`/operator/apps/${app.id}/${verb}`);
    toast(`${app.name} is ${status}`);
  }
  const resume = useAction((row: OperatorApp) => change(row, "resume"));

  function actionFor(row: OperatorApp) {
    if (row.status === "deleted") return null;
    const [verb, act] = row.status === "active" ? ["Suspend", setSuspending] : ["Resume", resume.run];
    return (
      <Button small aria-label={`${verb} ${row.app.name}`} onClick={() => act(row)}>
        {verb}
      </Button>
    );
  }

  const empty = (
    <Empty icon={Search} title={typed ? "No app matches" : "No apps yet"}>
      {typed
        ? "Try part of a name or an email address, or a whole ID."
        : "Apps appear here as people and agents make them."}
    </Empty>
  );

  return (
    <>
      <PageHeader
        title="All apps"
        description="Every app on this server, newest first."
        actions={
          <input
            class="operator-search"
            type="search"
            aria-label="Search apps"
            placeholder="Search by name, ID or owner"
            {...bindValue(typed, setTyped)}
          />
        }
      />
      <ErrorNote error={resume.error} />
      <Card flush>
        <Listed list={list} empty={empty}>
          <Table
            label="Apps"
            rows={list.items}
            rowKey={({ app }) => app.id}
            columns={[
              {
                header: "App",
                cell: ({ app }) => (
                  <div class="operator-cell">
                    <strong class="truncate">
                      {openable.has(app.id) ? <Link to={`/apps/${app.id}/test`}>{app.name}</Link> : app.name}
                    </strong>
                    <code class="muted truncate">{app.id}</code>
                  </div>
                ),
              },
              {
                header: "Owner",
                wide: true,
                cell: ({ owner, allowance }) =>
                  owner ? (
                    <div class="operator-cell">
                      <span class="truncate">{owner.name}</span>
                      {owner.email !== owner.name && <span class="hint truncate">{owner.email}</span>}
                    </div>
                  ) : (
                    <span class="muted">{allowance ? "Unclaimed" : "Made on the command line"}</span>
                  ),
              },
              { header: "Status", cell: ({ status }) => STATUSES[status] },
              { header: "Created", wide: true, cell: ({ app }) => <Time at={app.created_at} /> },
              { cell: actionFor },
            ]}
          />
        </Listed>
      </Card>
      {suspending && (
        <Confirm
          title={`Suspend ${suspending.app.name}?`}
          action="Suspend"
          onConfirm={() => change(suspending, "suspend")}
          onClose={() => setSuspending(undefined)}
        >
          Its keys and its sends are refused until you resume it.
        </Confirm>
      )}
    </>
  );
}
