import type { InboxRow } from "@switchboard/shared/contract/admin";
import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import { ArrowLeft, PanelRight, Search, SearchX } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useSettled } from "../../lib/hooks.ts";
import { useGet } from "../../lib/queries.ts";
import { navigate, useLocation } from "../../lib/router.ts";
import { explainError } from "../../lib/words.ts";
import { Badge, Button, bindValue, Empty, Icon, Link, Loaded, Note } from "../../ui/index.ts";
import { Avatar } from "./avatar.tsx";
import { ControlBar } from "./control-bar.tsx";
import { addressOf, titleOf } from "./describe.ts";
import { Details } from "./details.tsx";
import { History } from "./history.tsx";
import { ReplyBox } from "./reply-box.tsx";
import { FoundMessages, type ListPage } from "./rows.tsx";
import { useTrace, WaitingNote } from "./trace.tsx";

export function Chat({ page, id }: { page: ListPage; id: string }) {
  const { admin, to } = useApp();
  const row = useGet<InboxRow>(admin.url(`/inbox/${id}`));
  if (row.data) return <OpenChat page={page} row={row.data} />;
  const isGone = row.error instanceof ApiError && row.error.status === 404;
  return (
    <div class="chat-pane chat-waiting stack">
      <Link to={to(page)}>All conversations</Link>
      {isGone ? (
        <Empty icon={SearchX} title="This conversation is not here">
          Its person may have been erased, or it belongs to the other mode.
        </Empty>
      ) : (
        <Loaded query={row}>{() => null}</Loaded>
      )}
    </div>
  );
}

function OpenChat({ page, row }: { page: ListPage; row: InboxRow }) {
  const { to } = useApp();
  const { contact, conversation } = row;
  const path = to(`${page}/${conversation.id}`);
  const around = useLocation().query.get("message") ?? undefined;
  const [showsDetails, setShowsDetails] = useState(false);
  const [searches, setSearches] = useState(false);
  const [replies, setReplies] = useState(0);
  const trace = useTrace(conversation.id);

  function onSent() {
    if (around) navigate(path);
    setReplies((count) => count + 1);
  }

  return (
    <div class={`chat-pane chat-open ${showsDetails ? "chat-shows-details" : ""}`}>
      <div class="chat-header">
        <Link to={to(page)} class="button ghost small chat-back" aria-label="All conversations">
          <Icon of={ArrowLeft} />
        </Link>
        <Avatar contact={contact} />
        <div class="chat-who">
          <h2 class="truncate">{titleOf(row)}</h2>
          <p class="hint truncate">
            {[CHANNEL_NAMES[conversation.channel], conversation.kind === "group" ? "Group" : addressOf(contact)]
              .filter(Boolean)
              .join(" · ")}
          </p>
        </div>
        {conversation.window_open_until && <Badge tone="success">Window open</Badge>}
        <Button
          variant="ghost"
          icon={Search}
          aria-label="Search this chat"
          aria-expanded={searches}
          onClick={() => setSearches(!searches)}
        />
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
        {searches && <ChatSearch page={page} conversation={conversation.id} />}
        <History key={around} row={row} path={path} around={around} replies={replies} />
        <WaitingNote trace={trace.data} />
        {row.blocked_at && (
          <div class="trace-note">
            <Note tone="warning">
              {explainError({ channel_code: conversation.kind === "group" ? "removed_from_group" : "contact_blocked" })}
            </Note>
          </div>
        )}
        <ControlBar row={row} />
        <ReplyBox conversation={conversation} onSent={onSent} />
      </div>
      <Details row={row} trace={trace} />
    </div>
  );
}

function ChatSearch({ page, conversation }: { page: ListPage; conversation: string }) {
  const [typed, setTyped] = useState("");
  const q = useSettled(typed);
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  return (
    <section class="chat-finder" aria-label="Found in this chat">
      <div class="chat-search">
        <input
          ref={box}
          type="search"
          maxLength={200}
          aria-label="Words in this chat"
          placeholder="Search this chat"
          {...bindValue(typed, setTyped)}
        />
      </div>
      <div class="chat-rows">{q && <FoundMessages page={page} q={q} conversation={conversation} />}</div>
    </section>
  );
}
