import type { InboxRow } from "@switchboard/shared/contract/admin";
import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import { ArrowDown, ArrowLeft, MessageCircle, PanelRight } from "lucide-preact";
import { Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useEvents, useQuery } from "../../lib/hooks.ts";
import { announceQueueChange, useQueueChanges } from "../../lib/queue-changes.ts";
import { Badge, Button, Empty, ErrorNote, Icon, Link, Loaded } from "../../ui/index.ts";
import { Avatar } from "./avatar.tsx";
import { Bubble } from "./bubble.tsx";
import { ControlBar } from "./control-bar.tsx";
import { AUTHOR_NAMES, addressOf, dayOf, nameOf } from "./describe.ts";
import { Details } from "./details.tsx";
import type { ListPage } from "./inbox.tsx";
import { ReplyBox } from "./reply-box.tsx";
import { useTrace, WaitingNote } from "./trace.tsx";
import { type History, useHistory } from "./use-history.ts";
import { useReactions } from "./use-reactions.ts";
import { useRefresh } from "./use-refresh.ts";
import { useScrollAnchor } from "./use-scroll-anchor.ts";

export function Chat({ page, id }: { page: ListPage; id: string }) {
  const { admin, to } = useApp();
  const row = useQuery(() => admin.get<InboxRow>(`/inbox/${id}`), [id]);
  const history = useHistory(id);
  const refresh = useRefresh(row.reload);
  useQueueChanges(row.reload);
  useEvents((events) => events.some((event) => event.conversation?.id === id) && refresh());
  if (row.data) return <OpenChat page={page} row={row.data} history={history} />;
  return (
    <div class="chat-pane chat-waiting stack">
      <Link to={to("conversations")}>All conversations</Link>
      <Loaded query={row}>{() => null}</Loaded>
    </div>
  );
}

function OpenChat({ page, row, history }: { page: ListPage; row: InboxRow; history: History }) {
  const { to } = useApp();
  const { contact, conversation } = row;
  const { messages, query, older } = history;
  const [showsDetails, setShowsDetails] = useState(false);
  const scroll = useScrollAnchor(messages[0]?.id);
  const held = useMemo(() => new Map<string, (typeof messages)[number]>(messages.map((it) => [it.id, it])), [messages]);
  const reactions = useReactions(conversation.id);
  const trace = useTrace(conversation.id);
  const days = messages.map((message) => dayOf(message.created_at));
  return (
    <div class={`chat-pane chat-open ${showsDetails ? "chat-shows-details" : ""}`}>
      <div class="chat-header">
        <Link to={to(page)} class="button ghost small chat-back" aria-label="All conversations">
          <Icon of={ArrowLeft} />
        </Link>
        <Avatar contact={contact} />
        <div class="chat-who">
          <h2 class="truncate">{nameOf(contact)}</h2>
          <p class="hint truncate">
            {[CHANNEL_NAMES[conversation.channel], addressOf(contact)].filter(Boolean).join(" · ")}
          </p>
        </div>
        {conversation.window_open_until && <Badge tone="success">Window open</Badge>}
        <Button
          class="chat-details-toggle"
          variant="ghost"
          icon={PanelRight}
          aria-label="Details"
          aria-expanded={showsDetails}
          onClick={() => setShowsDetails(!showsDetails)}
        />
      </div>
      <div class="chat-main">
        <div
          class="chat-scroller"
          role="log"
          aria-label="Messages"
          // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
          tabIndex={0}
          ref={scroll.scroller}
          onScroll={scroll.onScroll}
        >
          <div class="chat-history" ref={scroll.content}>
            <ErrorNote error={older.error} />
            {query.data?.has_more && (
              <Button small busy={older.busy} onClick={() => older.run()}>
                Show older messages
              </Button>
            )}
            <Loaded query={query}>
              {() => messages.length === 0 && <Empty icon={MessageCircle} title="No messages yet" />}
            </Loaded>
            <ol>
              {messages.map((message, index) => (
                <Fragment key={message.id}>
                  {days[index] !== days[index - 1] && <li class="chat-day">{days[index]}</li>}
                  <Bubble
                    message={message}
                    held={held}
                    reactions={reactions?.get(message.id)}
                    author={message.direction === "in" ? nameOf(contact) : AUTHOR_NAMES[message.author ?? "agent"]}
                  />
                </Fragment>
              ))}
            </ol>
          </div>
        </div>
        <div class="chat-jump">
          {!scroll.atEnd && (
            <Button small icon={ArrowDown} onClick={scroll.toEnd}>
              Latest
            </Button>
          )}
        </div>
        <WaitingNote trace={trace.data} />
        <ControlBar conversation={conversation} />
        <ReplyBox
          conversation={conversation}
          messages={messages}
          onSent={(message) => {
            history.add([message]);
            scroll.toEnd();
            announceQueueChange();
          }}
        />
      </div>
      <Details row={row} trace={trace} />
    </div>
  );
}
