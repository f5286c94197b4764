import type { AuditAction, AuditEntry } from "@switchboard/shared/contract/teams";
import { useApps } from "../../lib/context.ts";
import { useList } from "../../lib/queries.ts";
import { Card, ErrorNote, LoadMore, Table, Time } from "../../ui/index.ts";

const DEEDS: Record<AuditAction, string> = {
  "key.created": "Made the",
  "key.revoked": "Revoked the",
  "member.invited": "Made an invitation for the role",
  "member.uninvited": "Withdrew an invitation for the role",
  "member.joined": "Joined as",
  "member.changed": "Changed",
  "member.removed": "Removed",
  "member.link_made": "Made a sign-in link for",
  "sender.connected": "Connected",
  "sender.disconnected": "Disconnected",
  "contact.exported": "Exported the contact",
  "contact.erased": "Erased the contact",
  "app.deleted": "Deleted the app",
};

export function Audit({ url }: { url: string }) {
  const apps = useApps();
  const list = useList<AuditEntry>(url, ({ id }) => id);
  if (list.items.length === 0) return <ErrorNote error={list.error} retry={list.reload} />;
  return (
    <Card flush title="Audit" description="Who did what in this account during the last year.">
      <Table
        label="Audit list"
        rows={list.items}
        rowKey={({ id }) => id}
        columns={[
          { header: "Who", cell: ({ actor }) => <div class="team-text">{actor}</div> },
          {
            header: "What",
            cell: ({ action, target }) => (
              <div class="team-text">
                {DEEDS[action]} {target}
              </div>
            ),
          },
          {
            header: "App",
            wide: true,
            cell: (entry) => apps.find(({ app }) => app.id === entry.app)?.app.name ?? entry.app,
          },
          { header: "When", align: "right", cell: ({ created_at }) => <Time at={created_at} /> },
        ]}
      />
      <LoadMore list={list} />
    </Card>
  );
}
