import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { ListResult, QueryResult } from "../lib/queries.ts";
import { explainFailure } from "../lib/words.ts";
import { Button } from "./controls.tsx";
import { Icon } from "./icon.tsx";

export type Tone = "neutral" | "info" | "success" | "warning" | "danger";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

const NOTE_ICONS = { neutral: Info, info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

export function Note({ tone = "info", children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <div class={`note tone-${tone}`} role={tone === "danger" ? "alert" : undefined}>
      <Icon of={NOTE_ICONS[tone]} />
      <div>{children}</div>
    </div>
  );
}

export function ErrorNote({ error, retry }: { error?: Error; retry?(): unknown }) {
  if (!error) return null;
  return (
    <Note tone="danger">
      <p>{explainFailure(error)}</p>
      {retry && (
        <Button small onClick={() => retry()}>
          Try again
        </Button>
      )}
    </Note>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ icon, title, action, children }: EmptyProps) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon of={icon} size={20} />
      </span>
      <p class="empty-title">{title}</p>
      {children && <p class="muted">{children}</p>}
      {action}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

/** A query's data once it is there, and until then its wait or its failure. */
export function Loaded<T>({ query, children }: { query: QueryResult<T>; children(data: T): ComponentChildren }) {
  if (query.data !== undefined) return <>{children(query.data)}</>;
  return query.error ? <ErrorNote error={query.error} retry={query.reload} /> : <Loading />;
}

export function LoadMore({ list }: { list: { hasMore: boolean; loadingMore: boolean; more(): unknown } }) {
  if (!list.hasMore) return null;
  return (
    <div class="load-more">
      <Button small busy={list.loadingMore} onClick={() => list.more()}>
        Load more
      </Button>
    </div>
  );
}

interface ListedProps<T> {
  list: ListResult<T>;
  empty: ComponentChildren;
  /** Shown once the list has items. */
  children: ComponentChildren;
}

/** A list that grows by pages: its wait, its failure, or its items with a button for more. */
export function Listed<T>({ list, empty, children }: ListedProps<T>) {
  return (
    <>
      <ErrorNote error={list.error} retry={list.reload} />
      {list.loading && <Loading />}
      {list.isEmpty && empty}
      {list.items.length > 0 && children}
      <LoadMore list={list} />
    </>
  );
}
