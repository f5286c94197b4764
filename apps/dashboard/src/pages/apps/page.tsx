import type { AppSummary } from "@switchboard/shared/contract/admin";
import { LayoutGrid, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { labelOf } from "../../lib/app-label.ts";
import { rightsIn, useApps, useSession } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { refresh } from "../../lib/queries.ts";
import { navigate } from "../../lib/router.ts";
import {
  Badge,
  Button,
  bindValue,
  Card,
  Dialog,
  Empty,
  Field,
  Form,
  FormEnd,
  Link,
  PageHeader,
  Table,
  Time,
} from "../../ui/index.ts";
import { ROLES } from "../team/roles.ts";

const OWNERLESS = { sandbox: "Nobody: a sandbox key made it", command_line: "Nobody: the command line made it" };

export function AppsPage() {
  const apps = useApps();
  const [creating, setCreating] = useState(false);
  const { user } = useSession();
  // The accounts in which this person may make an app. The empty id is their own.
  const teams = apps.flatMap((it) =>
    it.team && rightsIn(it).includes("manage") ? [[it.app.account, it.team] as const] : [],
  );
  const accounts = new Map<string, string>([...(user?.is_guest ? [] : [["", "You"] as const]), ...teams]);
  const create = accounts.size > 0 && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      Create app
    </Button>
  );
  return (
    <>
      <PageHeader
        title="Your apps"
        description="An app is one agent, with its own keys, senders and conversations."
        actions={apps.length > 0 && create}
      />
      <Card flush>
        {apps.length === 0 ? (
          <Empty icon={LayoutGrid} title="No apps yet" action={create}>
            Create one here. If your agent already has a sandbox key, open its claim link or{" "}
            <Link to="/device">enter its code</Link> to keep that app.
          </Empty>
        ) : (
          <Table
            label="Apps"
            rows={apps}
            rowKey={({ app }) => app.id}
            columns={[
              { header: "Name", cell: ({ app }) => <Link to={`/apps/${app.id}/test`}>{labelOf(app, apps)}</Link> },
              {
                header: "Owner",
                cell: ({ ownerless, team, role = "owner" }) =>
                  ownerless ? OWNERLESS[ownerless] : team ? `${team} (your role: ${ROLES[role].label})` : "You",
              },
              { header: "ID", wide: true, cell: ({ app }) => <code class="muted">{app.id}</code> },
              {
                header: "Status",
                cell: ({ status }) =>
                  status === "active" ? <Badge tone="success">Active</Badge> : <Badge tone="warning">Suspended</Badge>,
              },
              { header: "Created", align: "right", cell: ({ app }) => <Time at={app.created_at} /> },
            ]}
          />
        )}
      </Card>
      {creating && <CreateApp accounts={accounts} onClose={() => setCreating(false)} />}
    </>
  );
}

function CreateApp({ accounts, onClose }: { accounts: Map<string, string>; onClose(): void }) {
  const [account, setAccount] = useState([...accounts.keys()][0]);
  const [name, setName] = useState("");
  const create = useAction(async () => {
    const { app } = await api.post<AppSummary>("/apps", { name, account: account || undefined });
    await refresh();
    navigate(`/apps/${app.id}/test/overview`);
  });
  return (
    <Dialog title="Create an app" onClose={onClose}>
      <Form action={create}>
        <Field label="Name" name="name" hint="People see it when they join on the sandbox.">
          <input required maxLength={80} placeholder="Support agent" {...bindValue(name, setName)} />
        </Field>
        {accounts.size > 1 && (
          <Field label="Owner" name="account">
            <select value={account} onChange={(event) => setAccount(event.currentTarget.value)}>
              {[...accounts].map(([id, label]) => (
                <option key={id} value={id}>
                  {label}
                </option>
              ))}
            </select>
          </Field>
        )}
        <FormEnd label="Create" onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
