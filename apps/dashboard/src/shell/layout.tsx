import type { AppSummary, Mode, QueueSize } from "@switchboard/shared/contract/admin";
import { BookOpen, LayoutGrid, LogOut, type LucideIcon, Menu, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { labelOf } from "../lib/app-label.ts";
import { useApps, useSession } from "../lib/context.ts";
import { useIsLive } from "../lib/queries.ts";
import { href, navigate, useLocation } from "../lib/router.ts";
import { returnPath } from "../lib/stash.ts";
import { Brand, useSignOut } from "../pages/entry/panel.tsx";
import { Badge, Button, Icon, Link, Note, Segmented, TitleCount } from "../ui/index.ts";
import { OPERATOR_PAGES, type PageRoute, pagesOf } from "./routes.ts";
import { useQueue } from "./use-queue.ts";

const MODES = { test: "Test", live: "Live" };

interface Place {
  current?: { summary: AppSummary; mode: Mode };
  /** The current app's page that is open, if one is. */
  page?: PageRoute;
}

export function Layout({ current, page, children }: Place & { children: ComponentChildren }) {
  const { path } = useLocation();
  const [menuOpen, setMenuOpen] = useState(false);
  const queue = useQueue(current && `/apps/${current.summary.app.id}/${current.mode}`);
  const isLive = useIsLive();
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => setMenuOpen(false), [path]);
  useLayoutEffect(() => void scrollTo(0, 0), [page?.path ?? path]);

  return (
    <div class="shell" data-mode={page && current?.mode}>
      <Button class="skip" onClick={() => main.current?.focus()}>
        Skip to content
      </Button>
      <header class={menuOpen ? "sidebar open" : "sidebar"}>
        <div class="sidebar-top">
          <Brand />
          {page && current?.mode === "test" && <Badge tone="warning">Test mode</Badge>}
          <Button
            class="menu-button"
            variant="ghost"
            icon={menuOpen ? X : Menu}
            aria-label="Menu"
            aria-expanded={menuOpen}
            onClick={() => setMenuOpen(!menuOpen)}
          />
        </div>
        <Navigation current={current} page={page} queue={queue} />
        <Person />
      </header>
      <main ref={main} tabIndex={-1} class={page?.fill ? "content fill" : "content"}>
        {!isLive && (
          <div class="not-live" role="status">
            <Note tone="warning">
              Not live: the service does not answer, so this page may be out of date. It keeps trying.
            </Note>
          </div>
        )}
        <TitleCount.Provider value={queue?.awaiting.length ?? 0}>{children}</TitleCount.Provider>
      </main>
    </div>
  );
}

function Navigation({ current, page, queue }: Place & { queue?: QueueSize }) {
  const apps = useApps();
  const { user } = useSession();
  const base = `/apps/${current?.summary.app.id}/${current?.mode}`;
  const open = (app: string, mode: Mode) => navigate(`/apps/${app}/${mode}/${page?.path ?? "overview"}`);
  return (
    <nav aria-label="Dashboard">
      {current && (
        <>
          <select
            aria-label="App"
            value={current.summary.app.id}
            onChange={(event) => open(event.currentTarget.value, current.mode)}
          >
            {apps.map(({ app }) => (
              <option key={app.id} value={app.id}>
                {labelOf(app, apps)}
              </option>
            ))}
          </select>
          <Segmented
            label="Mode"
            options={MODES}
            value={current.mode}
            onChange={(mode) => open(current.summary.app.id, mode)}
          />
          {pagesOf(current.summary).map(({ path, label, icon }) => (
            <Item key={path} to={`${base}/${path}`} label={label} icon={icon}>
              {path === "queue" && queue && <QueueCount {...queue} />}
            </Item>
          ))}
        </>
      )}
      {user?.is_operator && (
        <>
          <p class="nav-heading">Operator</p>
          {OPERATOR_PAGES.map(({ path, label, icon }) => (
            <Item key={path} to={`/operator/${path}`} label={label} icon={icon} />
          ))}
        </>
      )}
      <p class="nav-heading">Account</p>
      <Item to="/apps" label="Your apps" icon={LayoutGrid} exact />
      <a class="nav-item" href={href("/../docs")}>
        <Icon of={BookOpen} />
        Documentation
      </a>
    </nav>
  );
}

/** It stands out while anyone awaits an answer. */
function QueueCount({ total, awaiting: { length } }: QueueSize) {
  if (total === 0) return null;
  const awaiting = `${length} awaiting an answer`;
  return (
    <span class="nav-count" title={awaiting}>
      <Badge tone={length > 0 ? "warning" : "neutral"}>{total > 999 ? "999+" : total}</Badge>
      <span class="sr-only">, {awaiting}</span>
    </span>
  );
}

interface ItemProps {
  to: string;
  label: string;
  icon: LucideIcon;
  exact?: boolean;
  children?: ComponentChildren;
}

function Item({ to, label, icon, exact, children }: ItemProps) {
  const { path } = useLocation();
  const isOpen = path === to || (!exact && path.startsWith(`${to}/`));
  return (
    <Link class="nav-item" to={to} aria-current={isOpen ? "page" : undefined}>
      <Icon of={icon} />
      {label}
      {children}
    </Link>
  );
}

function Person() {
  const { user } = useSession();
  const signOut = useSignOut();
  // The next person at this browser is not to be returned to this one's page.
  async function leave() {
    await signOut();
    navigate("/");
    returnPath.clear();
  }
  return (
    <div class="sidebar-person">
      <span class="sidebar-initial" aria-hidden="true">
        {[...(user?.name ?? "")][0]}
      </span>
      <span class="truncate" title={user?.email}>
        {user?.name}
      </span>
      <Button variant="ghost" small icon={LogOut} aria-label="Sign out" title="Sign out" onClick={leave} />
    </div>
  );
}
