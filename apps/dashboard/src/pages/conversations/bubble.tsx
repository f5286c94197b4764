import type { ChatMessage } from "@switchboard/shared/contract/admin";
import type { Message } from "@switchboard/shared/contract/resources";
import { CalendarClock, Check, CheckCheck, CircleAlert, Clock, Reply, Undo2 } from "lucide-preact";
import { useApp } from "../../lib/context.ts";
import { useGet } from "../../lib/queries.ts";
import { explainError } from "../../lib/words.ts";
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
  message: ChatMessage;
  /** The messages on the page, by id. */
  held: Map<string, Message>;
  author: string;
  reactions?: Set<string>;
  /** A search led here. */
  isFound: boolean;
}

export function Bubble({ message, held, author, reactions, isFound }: Props) {
  const { content, error, parts, delivered_as, seen_at, in_place_of } = message;
  const status = message.status === "received" ? undefined : STATUSES[message.scheduled ? "scheduled" : message.status];
  const isGone = message.status === "unsent" && message.direction === "in";
  const quoted = message.reply_to ?? ("message" in content ? content.message : undefined);
  const canBeQuoted = !message.scheduled && !["failed", "unsent"].includes(message.status) && !("message" in content);
  return (
    <li
      class={`chat-message chat-${message.direction} chat-${message.status}`}
      id={message.id}
      aria-current={isFound || undefined}
    >
      <span class="sr-only">{author}:</span>
      <div class="chat-line">
        <div class="chat-bubble">
          {quoted && <Quote id={quoted} held={held.get(quoted)} />}
          {isGone ? <p class="chat-aside">A message that they took back</p> : <MessageContent message={message} />}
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
        {(message.direction === "out" || message.from) && <span aria-hidden="true">{author}</span>}
        {message.addressed === false && <span>Not to the bot</span>}
        <time dateTime={seen_at} title={message.id}>
          {clockOf(seen_at)}
        </time>
        {message.edited_at && <span>Edited</span>}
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
        <p class="chat-remark muted">
          {in_place_of
            ? `Sent in place of the agent's ${inWords(in_place_of)} message.`
            : explainError({ message: delivered_as.reason })}
        </p>
      )}
      {error && <p class="chat-remark chat-failure">{explainError(error)}</p>}
    </li>
  );
}

function Quote({ id, held }: { id: string; held?: Message }) {
  const { v1 } = useApp();
  const message = useGet<Message>(held ? undefined : v1.url(`/messages/${id}`)).data ?? held;
  return (
    <blockquote class="chat-quote truncate">
      {message && message.status !== "unsent" ? previewOf(message.content) : "An earlier message"}
    </blockquote>
  );
}
