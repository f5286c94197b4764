import type { InboxRow } from "@switchboard/shared/contract/admin";
import { MessagesSquare, SearchX } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import type { Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useEvents, usePaged } from "../../lib/hooks.ts";
import { Badge, Empty, ErrorNote, Link, Loading, LoadMore, Time } from "../../ui/index.ts";
import { Avatar } from "./avatar.tsx";
import { nameOf, previewOf } from "./describe.ts";
import { useRefresh } from "./use-refresh.ts";

const PAGE_SIZE = 40;
const TYPING_PAUSE_MS = 200;

const placeOf = ({ conversation }: InboxRow) => `${conversation.id} ${conversation.last_inbound_at}`;

function withoutRepeats(rows: InboxRow[]): InboxRow[] {
  const seen = new Set<string>();
  return rows.filter(({ conversation: { id } }) => !seen.has(id) && seen.add(id));
}

export function Inbox({ open }: { open?: string }) {
  const [typed, setTyped] = useState("");
  const [search, setSearch] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setSearch(typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <section class="chat-inbox" aria-label="Inbox">
      <div class="chat-search">
        <input
          type="search"
          maxLength={100}
          aria-label="Search conversations"
          placeholder="Search by name, address or id"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </div>
      <Rows key={search} search={search} open={open} />
    </section>
  );
}

function Rows({ search, open }: { search: string; open?: string }) {
  const { admin, to } = useApp();
  const read = (last?: InboxRow) =>
    admin.get<Page<InboxRow>>("/inbox", { q: search, after: last?.conversation.id, limit: PAGE_SIZE });
  const list = usePaged(read, []);

  // Whoever writes moves to the top, so the first page is all there is to read again.
  const refresh = useRefresh(async () => {
    if (list.items.length <= PAGE_SIZE) return list.reload();
    const { data } = await read();
    const last = data.at(-1);
    const joinsUp = last && list.items.some((row) => placeOf(row) === placeOf(last));
    return joinsUp ? list.set((rows) => withoutRepeats([...data, ...rows])) : list.reload();
  }, 30_000);
  useEvents((events) => events.some((event) => event.conversation) && refresh());

  const isEmpty = !list.loading && !list.error && list.items.length === 0;
  return (
    <div class="chat-rows">
      <ErrorNote error={list.error} retry={list.reload} />
      {list.loading && <Loading />}
      {isEmpty && search && (
        <Empty icon={SearchX} title="Nobody matches">
          Try part of a name, username or number.
        </Empty>
      )}
      {isEmpty && !search && (
        <Empty icon={MessagesSquare} title="No conversations yet">
          They appear as people write. The <Link to={to("overview")}>overview</Link> shows how to start one.
        </Empty>
      )}
      <ul>
        {withoutRepeats(list.items).map(({ conversation: { id, created_at }, contact, last_message: last }) => (
          <li key={id}>
            <Link to={to(`conversations/${id}`)} class="chat-row" aria-current={id === open ? "page" : undefined}>
              <Avatar contact={contact} />
              <strong class="truncate">{nameOf(contact)}</strong>
              <Time at={last?.created_at ?? created_at} />
              <span class="chat-preview truncate">
                {last?.status === "failed" && <Badge tone="danger">Failed</Badge>}{" "}
                {last?.direction === "out" && "You: "}
                {last ? previewOf(last.content).slice(0, 200) : "No messages yet"}
              </span>
            </Link>
          </li>
        ))}
      </ul>
      <LoadMore list={list} />
    </div>
  );
}
