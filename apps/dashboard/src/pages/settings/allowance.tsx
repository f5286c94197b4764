import "./allowance.css";
import { useApp } from "../../lib/context.ts";
import { Card, Link, Note } from "../../ui/index.ts";

export function AllowanceCard() {
  const { app, allowance } = useApp();
  if (!allowance) return null;
  const { contacts, messages, messages_per_contact } = allowance;
  return (
    <Card
      title="Sandbox allowance"
      description={`Shared by all your apps, with up to ${messages_per_contact} messages to each contact.`}
    >
      <div class="grid">
        <Meter label="Messages" left={messages.remaining} limit={messages.limit} />
        <Meter label="Contacts" left={Math.max(0, contacts.limit - contacts.used)} limit={contacts.limit} />
      </div>
      {messages.remaining === 0 && (
        <Note tone="warning">
          The allowance is used up. <Link to={`/apps/${app.id}/live/senders`}>Connect a sender of your own</Link> to
          keep going.
        </Note>
      )}
    </Card>
  );
}

function Meter({ label, left, limit }: { label: string; left: number; limit: number }) {
  return (
    <div>
      <h3>{label}</h3>
      <p class="allowance-figure">
        <strong>{left.toLocaleString()}</strong> <span class="muted">of {limit.toLocaleString()} left</span>
      </p>
      <div class="allowance-bar">
        <div style={{ width: `${limit > 0 ? (100 * left) / limit : 0}%` }} />
      </div>
    </div>
  );
}
