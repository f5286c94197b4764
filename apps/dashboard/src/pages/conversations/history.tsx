import type { ChatMessage, InboxRow } from "@switchboard/shared/contract/admin";
import { ArrowDown, MessageCircle } from "lucide-preact";
import { Fragment } from "preact";
import { useEffect } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useList } from "../../lib/queries.ts";
import { navigate } from "../../lib/router.ts";
import { Button, Empty, Link, Loaded } from "../../ui/index.ts";
import { Bubble } from "./bubble.tsx";
import { authorOf, dayOf, nameOf } from "./describe.ts";
import { useReactions } from "./use-reactions.ts";
import { useScrollAnchor } from "./use-scroll-anchor.ts";

const PAGE_SIZE = 40;

/** What has yet to leave comes last, since the person will see it after everything else. */
const placeOf = ({ status, seen_at, id }: ChatMessage) => `${status === "queued" ? 1 : 0} ${seen_at} ${id}`;

interface Props {
  row: InboxRow;
  /** The chat's own address. */
  path: string;
  around?: string;
  /** Whenever this changes, the history goes to its end. */
  replies: number;
}

/** The chat as its person saw it: its end, or the part `around` a message. Key it by that. */
export function History({ row: { contact, conversation }, path, around, replies }: Props) {
  const url = useApp().admin.url(`/inbox/${conversation.id}/messages`, { around, limit: PAGE_SIZE });
  const list = useList<ChatMessage, { has_newer: boolean }>(url, ({ id }) => id);
  const messages = list.items.toSorted((a, b) => (placeOf(a) < placeOf(b) ? -1 : 1));
  const held = new Map(messages.map((it) => [it.id, it]));
  const days = messages.map(({ seen_at }) => dayOf(seen_at));
  const reactions = useReactions(conversation.id);
  const scroll = useScrollAnchor(around);
  useEffect(() => void (replies > 0 && !around && scroll.toEnd()), [replies]);
  const hasNewer = list.first?.has_newer;

  return (
    <>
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
          {list.hasMore && (
            <Button small busy={list.loadingMore} onClick={list.more}>
              Show older messages
            </Button>
          )}
          <Loaded query={{ ...list, data: list.first }}>
            {() => list.isEmpty && <Empty icon={MessageCircle} title="No messages yet" />}
          </Loaded>
          <ol>
            {messages.map((message, index) => (
              <Fragment key={message.id}>
                {days[index] !== days[index - 1] && <li class="chat-day">{days[index]}</li>}
                <Bubble
                  message={message}
                  held={held}
                  isFound={message.id === around}
                  reactions={reactions.get(message.id)}
                  author={message.direction === "in" ? (message.from_name ?? nameOf(contact)) : authorOf(message)}
                />
              </Fragment>
            ))}
          </ol>
          {hasNewer && (
            <Link class="button small" to={`${path}?message=${list.items[0]?.id}`}>
              Show newer messages
            </Link>
          )}
        </div>
      </div>
      <div class="chat-jump">
        {(!scroll.atEnd || hasNewer || list.error) && (
          <Button small icon={ArrowDown} onClick={() => (around ? navigate(path) : scroll.toEnd())}>
            Latest
          </Button>
        )}
      </div>
    </>
  );
}
