import type { QueueFilter } from "@switchboard/shared/contract/admin";
import { Hand, MessagesSquare } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { useApp } from "../../lib/context.ts";
import { useKeys, useSettled } from "../../lib/hooks.ts";
import { bindValue, Empty, Link, Segmented } from "../../ui/index.ts";
import { Conversations, FoundMessages, type ListPage } from "./rows.tsx";

const FILTERS = { all: "All", awaiting: "Awaiting", failed: "Agent failed" };

export function Inbox({ page }: { page: ListPage }) {
  const { to } = useApp();
  const [typed, setTyped] = useState("");
  const [filter, setFilter] = useState<QueueFilter>("all");
  const q = useSettled(typed);
  const pane = useRef<HTMLElement>(null);
  /** The open chat can leave the list, as when it is handed back. The next is then the one that took its place. */
  const place = useRef(0);

  function step(by: 1 | -1) {
    const links = [...(pane.current?.querySelectorAll<HTMLElement>(".chat-row") ?? [])];
    const open = links.findIndex((link) => link.ariaCurrent);
    const next = open >= 0 ? open + by : place.current + Math.min(by, 0);
    place.current = Math.max(0, Math.min(links.length - 1, next));
    links[place.current]?.focus();
    links[place.current]?.click();
  }
  useKeys({ j: () => step(1), k: () => step(-1), "/": () => pane.current?.querySelector("input")?.focus() });

  const empty =
    page === "queue" ? (
      <Empty icon={Hand} title="Nobody is waiting">
        A conversation appears here when your agent hands it to a person or fails to answer, or you take it over.
      </Empty>
    ) : (
      <Empty icon={MessagesSquare} title="No conversations yet">
        They appear as people write. The <Link to={to("overview")}>overview</Link> shows how to start one.
      </Empty>
    );

  return (
    <section class="chat-inbox" aria-label="Inbox" ref={pane}>
      <div class="chat-search">
        <input
          type="search"
          maxLength={200}
          aria-label="Search conversations"
          placeholder="Search people and messages"
          {...bindValue(typed, setTyped)}
          onKeyDown={(event) => event.key === "Enter" && step(1)}
        />
      </div>
      {page === "queue" && !q && (
        <div class="chat-group">
          <Segmented label="Show" options={FILTERS} value={filter} onChange={setFilter} />
        </div>
      )}
      <div class="chat-rows">
        {q ? (
          <>
            <h2 class="chat-group">People</h2>
            <Conversations page={page} q={q} empty={<p class="chat-group hint">Nobody has this name or address.</p>} />
            <h2 class="chat-group">Messages</h2>
            <FoundMessages page={page} q={q} />
          </>
        ) : (
          <Conversations page={page} queue={page === "queue" ? filter : undefined} empty={empty} />
        )}
      </div>
    </section>
  );
}
