import type { AppSummary } from "@switchboard/shared/contract/admin";
import { LayoutGrid, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../lib/api.ts";
import { labelOf } from "../../lib/app-label.ts";
import { useApps } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { refresh } from "../../lib/queries.ts";
import { navigate } from "../../lib/router.ts";
import {
  Badge,
  Button,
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

const OWNERLESS = { sandbox: "Nobody: a sandbox key made it", command_line: "Nobody: the command line made it" };

export function AppsPage() {
  const apps = useApps();
  const [creating, setCreating] = useState(false);
  const create = (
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
              { header: "Owner", cell: ({ ownerless }) => (ownerless ? OWNERLESS[ownerless] : "You") },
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
      {creating && <CreateApp onClose={() => setCreating(false)} />}
    </>
  );
}

function CreateApp({ onClose }: { onClose(): void }) {
  const [name, setName] = useState("");
  const create = useAction(async () => {
    const { app } = await api.post<AppSummary>("/apps", { name });
    await refresh();
    navigate(`/apps/${app.id}/test/overview`);
  });
  return (
    <Dialog title="Create an app" onClose={onClose}>
      <Form action={create}>
        <Field label="Name" name="name" hint="People see it when they join on the sandbox.">
          <input
            required
            maxLength={80}
            placeholder="Support agent"
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
          />
        </Field>
        <FormEnd label="Create" onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
