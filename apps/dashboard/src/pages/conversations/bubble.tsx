import type { Message } from "@switchboard/shared/contract/resources";
import { CalendarClock, Check, CheckCheck, CircleAlert, Clock, Reply, Undo2 } from "lucide-preact";
import { useApp } from "../../lib/context.ts";
import { useQuery } from "../../lib/hooks.ts";
import { Button, Icon, Time } from "../../ui/index.ts";
import { MessageContent } from "./content.tsx";
import { clockOf, inWords, previewOf } from "./describe.ts";
import { changeDraft } from "./drafts.ts";

const STATUSES = {
  queued: { label: "Queued", icon: Clock },
  scheduled: { label: "Scheduled", icon: CalendarClock },
  sent: { label: "Sent", icon: Check },
  delivered: { label: "Delivered", icon: CheckCheck },
  read: { label: "Read", icon: CheckCheck },
  failed: { label: "Failed", icon: CircleAlert },
  unsent: { label: "Unsent", icon: Undo2 },
};

interface Props {
  message: Message;
  /** The messages on the page, by id. */
  held: Map<string, Message>;
  author: string;
  reactions?: Set<string>;
}

export function Bubble({ message, held, author, reactions }: Props) {
  const { v1 } = useApp();
  const { content, error, parts, delivered_as } = message;
  const status = message.status === "received" ? undefined : STATUSES[message.scheduled ? "scheduled" : message.status];
  const quoted = message.reply_to ?? message.edit_of ?? ("message" in content ? content.message : undefined);
  const canBeQuoted = !message.scheduled && !["failed", "unsent"].includes(message.status) && !("message" in content);
  return (
    <li class={`chat-message chat-${message.direction} chat-${message.status}`}>
      <span class="sr-only">{author}:</span>
      <div class="chat-line">
        <div class="chat-bubble">
          {quoted && <Quote id={quoted} held={held.get(quoted)} />}
          <MessageContent content={content} fileUrl={(id) => v1.url(`/files/${id}`)} />
        </div>
        {canBeQuoted && (
          <Button
            variant="ghost"
            small
            icon={Reply}
            aria-label="Quote this message"
            onClick={() => changeDraft(message.conversation, { replyTo: message.id })}
          />
        )}
      </div>
      <p class="chat-meta">
        {[...(reactions ?? [])].map((emoji) => (
          <span key={emoji} class="badge tone-neutral" title="Their reaction">
            {emoji}
          </span>
        ))}
        {message.direction === "out" && <span aria-hidden="true">{author}</span>}
        <time dateTime={message.created_at} title={message.id}>
          {clockOf(message.created_at)}
        </time>
        {(message.edited_at || message.edit_of) && <span>Edited</span>}
        {parts && <span>{`${parts.sent} of ${parts.total} parts`}</span>}
        {status && (
          <span class="chat-status">
            <Icon of={status.icon} size={13} />
            {status.label}
          </span>
        )}
      </p>
      {message.send_at && (
        <p class="chat-remark muted">
          {message.scheduled ? "Leaves " : "Was scheduled for "}
          <Time at={message.send_at} exact />
        </p>
      )}
      {delivered_as && !error && (
        <p class="chat-remark muted">{`Shown as ${inWords(delivered_as.type)}: ${delivered_as.reason}`}</p>
      )}
      {error && (
        <p class="chat-remark chat-failure">
          <strong>{error.message}</strong> {error.hint} <code>{error.channel_code ?? error.type}</code>
        </p>
      )}
    </li>
  );
}

function Quote({ id, held }: { id: string; held?: Message }) {
  const { v1 } = useApp();
  const fetched = useQuery(async () => held ?? v1.get<Message>(`/messages/${id}`), [id]);
  const message = held ?? fetched.data;
  return (
    <blockquote class="chat-quote truncate">{message ? previewOf(message.content) : "An earlier message"}</blockquote>
  );
}
