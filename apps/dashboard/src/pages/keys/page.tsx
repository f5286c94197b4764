import type { KeyRecord } from "@switchboard/shared/contract/admin";
import { KeyScope } from "@switchboard/shared/contract/rights";
import { KeyRound } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useList } from "../../lib/queries.ts";
import { Badge, Button, Card, Confirm, Empty, Listed, PageHeader, Table, Time, toast } from "../../ui/index.ts";
import { useCreateKey } from "./create-key.tsx";

const REACH = {
  test: "A test key reaches only people who have joined this app on a sandbox sender.",
  live: "A live key reaches people through this app's own senders. Keep it on your server.",
};

const masked = ({ mode, last4 }: KeyRecord) => `fk_${mode}_…${last4}`;

export function KeysPage() {
  const { admin, mode } = useApp();
  const keys = useList<KeyRecord>(admin.url("/keys"), ({ id }) => id);
  const createKey = useCreateKey();
  const [revoking, setRevoking] = useState<KeyRecord>();

  async function revoke(key: KeyRecord) {
    await admin.delete(`/keys/${key.id}`);
    toast("Key revoked");
  }
  const revokeButton = (key: KeyRecord) =>
    !key.revoked_at && (
      <Button small aria-label={`Revoke ${masked(key)}`} onClick={() => setRevoking(key)}>
        Revoke
      </Button>
    );

  const empty = (
    <Empty icon={KeyRound} title={`No ${mode} keys yet`}>
      Your agent sends a key with every request. Create one to begin.
    </Empty>
  );

  return (
    <>
      <PageHeader
        title="API keys"
        description={REACH[mode]}
        actions={
          <>
            {createKey.limitedButton}
            {createKey.button}
          </>
        }
      />
      {createKey.dialog}
      <Card flush>
        <Listed list={keys} empty={empty}>
          <Table
            label="Keys"
            rows={keys.items}
            rowKey={(key) => key.id}
            columns={[
              { header: "Key", cell: (key) => <code>{masked(key)}</code> },
              { header: "Status", cell: (key) => <Status of={key} /> },
              {
                header: "Scopes",
                wide: true,
                cell: ({ scopes }) => (scopes.length === KeyScope.options.length ? "All" : scopes.join(", ")),
              },
              { header: "ID", wide: true, cell: (key) => <code class="muted">{key.id}</code> },
              { header: "Created", wide: true, cell: (key) => <Time at={key.created_at} /> },
              {
                header: "Expires",
                wide: true,
                cell: (key) => (key.expires_at ? <Time at={key.expires_at} /> : <span class="muted">Never</span>),
              },
              { cell: revokeButton },
            ]}
          />
        </Listed>
      </Card>
      {revoking && (
        <Confirm
          title="Revoke this key?"
          action="Revoke key"
          onConfirm={() => revoke(revoking)}
          onClose={() => setRevoking(undefined)}
        >
          Requests with <code>{masked(revoking)}</code> will be refused, and its open streams will close. This cannot be
          undone.
        </Confirm>
      )}
    </>
  );
}

function Status({ of: key }: { of: KeyRecord }) {
  if (key.revoked_at) return <Badge>Revoked</Badge>;
  if (key.expires_at && Date.parse(key.expires_at) <= Date.now()) return <Badge tone="warning">Expired</Badge>;
  return <Badge tone="success">Active</Badge>;
}
