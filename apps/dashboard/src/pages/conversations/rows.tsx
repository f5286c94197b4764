import type { ChatMessage, InboxRow, QueueFilter } from "@switchboard/shared/contract/admin";
import type { ComponentChildren } from "preact";
import { useApp } from "../../lib/context.ts";
import { type ListResult, useList } from "../../lib/queries.ts";
import { useLocation } from "../../lib/router.ts";
import { Badge, Link, Listed, Time } from "../../ui/index.ts";
import { Avatar } from "./avatar.tsx";
import { authorOf, previewOf, titleOf } from "./describe.ts";

export type ListPage = "conversations" | "queue";

const PAGE_SIZE = 40;
/** A search is costly to repeat. */
const SEARCH = { every: 10_000 };

interface RowProps {
  row: InboxRow;
  page: ListPage;
  /** Set if the row is a message that was found by these words. */
  q?: string;
}

function Row({ row, page, q }: RowProps) {
  const { conversation, contact, message, awaiting_since, turn_failed, taken_by } = row;
  const { path, query } = useLocation();
  const chat = useApp().to(`${page}/${conversation.id}`);
  const found = q && (message?.edit_of ?? message?.id);
  const isOpen = path === chat && (!found || query.get("message") === found);
  return (
    <li>
      <Link to={found ? `${chat}?message=${found}` : chat} class="chat-row" aria-current={isOpen ? "page" : undefined}>
        <Avatar contact={contact} />
        <strong class="truncate">{titleOf(row)}</strong>
        <Time at={(page === "queue" && !q && awaiting_since) || (message?.seen_at ?? conversation.created_at)} />
        <span class="chat-preview truncate">
          {!q && turn_failed && <Badge tone="danger">The agent failed</Badge>}
          {!q && !turn_failed && awaiting_since && <Badge tone="warning">Awaits an answer</Badge>}
          {!q && taken_by && <Badge tone="info">With {taken_by}</Badge>}
          {!q && !taken_by && !awaiting_since && conversation.control === "human" && page !== "queue" && (
            <Badge tone="info">With a person</Badge>
          )}{" "}
          {message?.status === "failed" && <Badge tone="danger">Failed</Badge>}
          {message?.status === "queued" && <Badge>Queued</Badge>} {message?.author && `${authorOf(message)}: `}
          {message?.from_name && `${message.from_name}: `}
          {message ? excerptOf(message, q) : "No messages yet"}
        </span>
      </Link>
    </li>
  );
}

/** With `q`, it begins a little before the first word that was looked for. */
function excerptOf({ status, content, template_text }: ChatMessage, q = ""): string {
  if (status === "unsent") return "An unsent message";
  const text = template_text ?? previewOf(content);
  const start = text.toLowerCase().indexOf(q.toLowerCase().split(" ")[0] ?? "") - 12;
  return start > 0 ? `…${text.slice(start, start + 200)}` : text.slice(0, 200);
}

interface RowsProps extends Omit<RowProps, "row"> {
  list: ListResult<InboxRow>;
  empty: ComponentChildren;
}

function Rows({ list, empty, page, q }: RowsProps) {
  return (
    <Listed list={list} empty={empty}>
      <ul>
        {list.items.map((row) => (
          <Row key={q ? row.message?.id : row.conversation.id} row={row} page={page} q={q} />
        ))}
      </ul>
    </Listed>
  );
}

interface ConversationsProps {
  page: ListPage;
  q?: string;
  queue?: QueueFilter;
  empty: ComponentChildren;
}

export function Conversations({ page, q, queue, empty }: ConversationsProps) {
  const url = useApp().admin.url("/inbox", { q, queue, limit: q ? 5 : PAGE_SIZE });
  const list = useList<InboxRow>(url, ({ conversation }) => conversation.id, q ? SEARCH : {});
  return <Rows list={list} page={page} empty={empty} />;
}

export function FoundMessages({ page, q, conversation }: { page: ListPage; q: string; conversation?: string }) {
  const list = useList<InboxRow>(
    useApp().admin.url("/search", { q, conversation }),
    ({ message }) => message?.id ?? "",
    SEARCH,
  );
  return <Rows list={list} page={page} q={q} empty={<p class="chat-group hint">No message has these words.</p>} />;
}
