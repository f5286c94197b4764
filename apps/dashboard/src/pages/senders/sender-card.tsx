import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import type { Sender } from "@switchboard/shared/contract/resources";
import { MessageCircle, Phone, Send } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Badge, Card, Confirm, Facts, Icon, Note, Time, toast } from "../../ui/index.ts";
import { addressOf, explain, standingOf } from "./standing.ts";
import "./senders.css";

const ICONS: Partial<Record<Sender["channel"], typeof Send>> = { telegram: Send, whatsapp: Phone };
const RATINGS = { green: "High", yellow: "Medium", red: "Low" };

interface SenderCardProps {
  sender: Sender;
  /** Whether the reader is the one who can put it right. */
  canMend: boolean;
  facts?: Record<string, ComponentChildren>;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function SenderCard({ sender, canMend, facts, actions, children }: SenderCardProps) {
  const { label, tone } = standingOf(sender);
  return (
    <Card>
      <div class="sender-head">
        <span class={`sender-icon sender-${sender.channel}`}>
          <Icon of={ICONS[sender.channel] ?? MessageCircle} size={18} />
        </span>
        <div class="sender-name">
          <div class="row">
            <h2>{sender.display_name}</h2>
            <Badge tone={tone}>{label}</Badge>
          </div>
          <p class="muted">
            {CHANNEL_NAMES[sender.channel]}
            {addressOf(sender) !== sender.display_name && ` · ${addressOf(sender)}`}
          </p>
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      <Trouble sender={sender} canMend={canMend} />
      {children}
      <div class="sender-facts">
        <Facts
          of={{
            ID: <code>{sender.id}</code>,
            ...facts,
            Quality: sender.quality_rating && RATINGS[sender.quality_rating],
            Added: <Time at={sender.created_at} />,
          }}
        />
      </div>
    </Card>
  );
}

function Trouble({ sender, canMend }: Pick<SenderCardProps, "sender" | "canMend">) {
  const { status, status_reason, problem, throttled_until } = sender;
  const advice = (code: string) => {
    const [cause, remedy] = explain(code);
    const isOwnConduct = status === "throttled" && code === status_reason;
    return (
      <p>
        <strong>{cause}</strong> {canMend || isOwnConduct ? remedy : "Ask this server's operator to put it right."}
      </p>
    );
  };
  return (
    <>
      {status !== "active" && (
        <Note tone={standingOf(sender).tone}>
          {status_reason && advice(status_reason)}
          {throttled_until ? (
            <p>
              Replies still go out. It can start conversations again from <Time exact at={throttled_until} />.
            </p>
          ) : (
            <p>New sends are refused, and queued messages wait for up to 72 hours.</p>
          )}
        </Note>
      )}
      {problem && (
        <Note tone="warning">
          {advice(problem.code)}
          <p>
            Since <Time exact at={problem.since} />. {problem.message.match(/\((.*)\)$/s)?.[0]}
          </p>
        </Note>
      )}
    </>
  );
}

export function Disconnect({
  sender,
  disconnect,
  onClose,
}: {
  sender: Sender;
  disconnect(): Promise<unknown>;
  onClose(): void;
}) {
  const confirm = () => disconnect().then(() => toast(`${sender.display_name} is disconnected`));
  return (
    <Confirm title={`Disconnect ${sender.display_name}?`} action="Disconnect" onConfirm={confirm} onClose={onClose}>
      It stops sending and receiving. Its conversations are kept, and queued messages wait for up to 72 hours in case it
      is reconnected.
      {sender.channel !== "telegram" && " What people write to it meanwhile reaches nobody."}
    </Confirm>
  );
}
