import type { MemberRole } from "@switchboard/shared/contract/rights";
import type { Team, TeamMember } from "@switchboard/shared/contract/teams";
import { api } from "../../lib/api.ts";
import { useApp, useSession } from "../../lib/context.ts";
import { useAction } from "../../lib/hooks.ts";
import { useGet } from "../../lib/queries.ts";
import { Audit } from "./audit.tsx";
import { ROLES } from "./roles.ts";
import "./team.css";
import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import {
  Button,
  Card,
  Confirm,
  CopyField,
  Dialog,
  Done,
  ErrorNote,
  Field,
  Form,
  FormEnd,
  Loaded,
  Note,
  PageHeader,
  Table,
  Time,
  toast,
} from "../../ui/index.ts";

type Asking = { invite: true } | { change: TeamMember } | { remove: TeamMember } | { link: string };

export function TeamPage() {
  const { app, can } = useApp();
  const { user } = useSession();
  const path = `/apps/${app.id}/team`;
  const team = useGet<Team>(api.url(path));
  const [asking, setAsking] = useState<Asking>();
  const close = () => setAsking(undefined);
  const showLink = ({ url }: { url: string }) => setAsking({ link: url });
  const act = useAction((request: () => Promise<unknown>) => request());

  const actionsFor = (member: TeamMember) =>
    can("own") && (
      <div class="row">
        {member.is_guest && (
          <Button
            small
            aria-label={`Sign-in link for ${member.name}`}
            onClick={() => act.run(() => api.post<{ url: string }>(`${path}/members/${member.id}/link`).then(showLink))}
          >
            Sign-in link
          </Button>
        )}
        <Button small aria-label={`Change role of ${member.name}`} onClick={() => setAsking({ change: member })}>
          Change role
        </Button>
        <Button small aria-label={`Remove ${member.name}`} onClick={() => setAsking({ remove: member })}>
          Remove
        </Button>
      </div>
    );

  return (
    <>
      <PageHeader
        title="Team"
        description="Members work in every app of this account, in both modes."
        actions={
          can("own") && (
            <Button variant="primary" icon={Plus} onClick={() => setAsking({ invite: true })}>
              Invite someone
            </Button>
          )
        }
      />
      <ErrorNote error={act.error} />
      <Loaded query={team}>
        {({ members, invites }) => (
          <>
            {members.length === 0 ? (
              <Note>This app belongs to nobody yet. When you invite someone, you become its owner.</Note>
            ) : (
              <Card flush title="Members">
                <Table
                  label="Member list"
                  rows={members}
                  rowKey={({ id }) => id}
                  columns={[
                    {
                      header: "Name",
                      cell: ({ id, name }) => <div class="team-text">{id === user?.id ? `${name} (you)` : name}</div>,
                    },
                    {
                      header: "Signs in",
                      wide: true,
                      cell: ({ email, is_guest }) =>
                        email ?? (
                          <span class="muted">{is_guest ? "By an owner's link" : "By the operator's link"}</span>
                        ),
                    },
                    { header: "Role", cell: ({ role }) => ROLES[role].label },
                    { header: "Joined", wide: true, cell: ({ created_at }) => <Time at={created_at} /> },
                    { cell: actionsFor },
                  ]}
                />
              </Card>
            )}
            {invites.length > 0 && (
              <Card flush title="Open invitations">
                <Table
                  label="Invitation list"
                  rows={invites}
                  rowKey={({ id }) => id}
                  columns={[
                    { header: "Role", cell: ({ role }) => ROLES[role].label },
                    { header: "Expires", cell: ({ expires_at }) => <Time at={expires_at} /> },
                    {
                      cell: ({ id }) =>
                        can("own") && (
                          <Button small onClick={() => act.run(() => api.delete(`${path}/invites/${id}`))}>
                            Withdraw
                          </Button>
                        ),
                    },
                  ]}
                />
              </Card>
            )}
          </>
        )}
      </Loaded>
      <Audit url={api.url(`${path}/audit`)} />
      {asking && "invite" in asking && (
        <RoleDialog
          title="Invite someone"
          label="Make link"
          first="staff"
          onClose={close}
          onChoose={(role) => api.post<{ url: string }>(`${path}/invites`, { role }).then(showLink)}
        />
      )}
      {asking && "change" in asking && (
        <RoleDialog
          title={`Change the role of ${asking.change.name}`}
          label="Save"
          first={asking.change.role}
          onClose={close}
          onChoose={(role) => api.patch(`${path}/members/${asking.change.id}`, { role }).then(close)}
        />
      )}
      {asking && "remove" in asking && (
        <Confirm
          title={`Remove ${asking.remove.name}?`}
          action="Remove member"
          onClose={close}
          onConfirm={() => api.delete(`${path}/members/${asking.remove.id}`).then(() => toast("Member removed"))}
        >
          Their access ends within seconds, and so do the keys that they got by signing in from the command line. Other
          keys belong to the app and stay, so revoke any that they have seen.
        </Confirm>
      )}
      {asking && "link" in asking && (
        <Dialog title="Pass this link on" wide onClose={close}>
          <Note tone="warning">It works once, for whoever opens it within 7 days, and cannot be shown again.</Note>
          <CopyField label="link" value={asking.link} />
          <Done onClick={close} />
        </Dialog>
      )}
    </>
  );
}

interface RoleDialogProps {
  title: string;
  label: string;
  first: MemberRole;
  onChoose(role: MemberRole): Promise<unknown>;
  onClose(): void;
}

function RoleDialog({ title, label, first, onChoose, onClose }: RoleDialogProps) {
  const [role, setRole] = useState(first);
  return (
    <Dialog title={title} onClose={onClose}>
      <Form action={useAction(() => onChoose(role))}>
        <Field label="Role" name="role" hint={ROLES[role].can}>
          <select value={role} onChange={(event) => setRole(event.currentTarget.value as MemberRole)}>
            {Object.entries(ROLES).map(([value, { label }]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </Field>
        <FormEnd label={label} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
