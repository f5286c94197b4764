import type { InboxRow } from "@switchboard/shared/contract/admin";
import { Hand, MessagesSquare, SearchX } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import type { Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useEvents, usePaged } from "../../lib/hooks.ts";
import { useQueueChanges } from "../../lib/queue-changes.ts";
import { Badge, Empty, ErrorNote, Link, Loading, LoadMore, Time } from "../../ui/index.ts";
import { Avatar } from "./avatar.tsx";
import { AUTHOR_NAMES, nameOf, previewOf } from "./describe.ts";
import { useRefresh } from "./use-refresh.ts";

const PAGE_SIZE = 40;
const TYPING_PAUSE_MS = 200;

const placeOf = ({ conversation }: InboxRow) => `${conversation.id} ${conversation.last_inbound_at}`;

function withoutRepeats(rows: InboxRow[]): InboxRow[] {
  const seen = new Set<string>();
  return rows.filter(({ conversation: { id } }) => !seen.has(id) && seen.add(id));
}

export type ListPage = "conversations" | "queue";

export function Inbox({ page, open }: { page: ListPage; open?: string }) {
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
      <Rows key={search} page={page} search={search} open={open} />
    </section>
  );
}

function Rows({ page, search, open }: { page: ListPage; search: string; open?: string }) {
  const { admin, to } = useApp();
  const isQueue = page === "queue";
  const queue = isQueue ? "true" : undefined;
  const read = (last?: InboxRow) =>
    admin.get<Page<InboxRow>>("/inbox", { q: search, queue, after: last?.conversation.id, limit: PAGE_SIZE });
  const list = usePaged(read, []);

  async function rereadAll() {
    let { data: rows, has_more } = await read();
    while (has_more && rows.length < list.items.length) {
      const next = await read(rows.at(-1));
      [rows, has_more] = [[...rows, ...next.data], next.has_more];
    }
    list.set(() => rows);
  }

  // Whoever writes moves to the top, so the first page is all there is to read again. But any row may leave the queue.
  const refresh = useRefresh(
    async () => {
      if (list.items.length <= PAGE_SIZE) return list.reload();
      if (isQueue) return rereadAll();
      const { data } = await read();
      const last = data.at(-1);
      const joinsUp = last && list.items.some((row) => placeOf(row) === placeOf(last));
      return joinsUp ? list.set((rows) => withoutRepeats([...data, ...rows])) : list.reload();
    },
    isQueue ? 5000 : 30_000,
  );
  useQueueChanges(refresh);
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
      {isEmpty && !search && isQueue && (
        <Empty icon={Hand} title="Nobody is waiting">
          A conversation appears here when your agent hands it to a person or fails to answer, or you take it over.
        </Empty>
      )}
      {isEmpty && !search && !isQueue && (
        <Empty icon={MessagesSquare} title="No conversations yet">
          They appear as people write. The <Link to={to("overview")}>overview</Link> shows how to start one.
        </Empty>
      )}
      <ul>
        {withoutRepeats(list.items).map(
          ({ conversation: { id, created_at }, contact, last_message: last, awaits_answer, turn_failed }) => (
            <li key={id}>
              <Link to={to(`${page}/${id}`)} class="chat-row" aria-current={id === open ? "page" : undefined}>
                <Avatar contact={contact} />
                <strong class="truncate">{nameOf(contact)}</strong>
                <Time at={last?.created_at ?? created_at} />
                <span class="chat-preview truncate">
                  {turn_failed && <Badge tone="danger">The agent failed</Badge>}
                  {awaits_answer && <Badge tone="warning">Awaits an answer</Badge>}
                  {awaits_answer === false && !isQueue && <Badge tone="info">With a person</Badge>}{" "}
                  {last?.status === "failed" && <Badge tone="danger">Failed</Badge>}{" "}
                  {last?.author && `${AUTHOR_NAMES[last.author]}: `}
                  {last ? previewOf(last.content).slice(0, 200) : "No messages yet"}
                </span>
              </Link>
            </li>
          ),
        )}
      </ul>
      <LoadMore list={list} />
    </div>
  );
}
