import type { AppSummary, InboxRow, Mode } from "@switchboard/shared/contract/admin";
import { Compass } from "lucide-preact";
import { api, type Page } from "../lib/api.ts";
import { AppsContext, useApps, useSession } from "../lib/context.ts";
import { useGet, useOnce } from "../lib/queries.ts";
import { useLocation } from "../lib/router.ts";
import { lastApp } from "../lib/stash.ts";
import { AppsPage } from "../pages/apps/page.tsx";
import { Panel } from "../pages/entry/panel.tsx";
import { Empty, ErrorNote, Link, PageHeader, Redirect } from "../ui/index.ts";
import { AppScope } from "./app-scope.tsx";
import { Layout } from "./layout.tsx";
import { APP_PAGES, OPERATOR_PAGES, pagesOf } from "./routes.ts";

/** Everything that a signed-in person sees inside the navigation. */
export function Workspace() {
  const { data, error, reload } = useGet<Page<AppSummary>>(api.url("/apps"));
  if (!data) {
    return error ? (
      <Panel title="Your apps cannot be read">
        <ErrorNote error={error} retry={reload} />
      </Panel>
    ) : null;
  }
  return (
    <AppsContext.Provider value={data.data}>
      <Routed />
    </AppsContext.Provider>
  );
}

function Routed() {
  const apps = useApps();
  const { user } = useSession();
  const [section, ...rest] = useLocation().path.split("/").slice(1);

  function find([id, mode = "test"]: string[]): { summary: AppSummary; mode: Mode } | undefined {
    const summary = apps.find(({ app }) => app.id === id);
    return summary && (mode === "test" || mode === "live") ? { summary, mode } : undefined;
  }
  const named = section === "apps" ? find(rest) : undefined;
  const current = named ?? find(lastApp.get()?.split("/") ?? []) ?? find([apps[0]?.app.id ?? ""]);
  const base = current && `/apps/${current.summary.app.id}/${current.mode}`;
  const home = current ? `${base}/${pagesOf(current.summary)[0]?.path}` : "/apps";
  const namesNoPage = !section || (named && !rest[2]);
  if (namesNoPage) {
    // Staff work with real people, so they begin where the latest conversation is, as an operator does.
    const beginsAtLatest = current?.summary.ownerless || current?.summary.role === "staff";
    return beginsAtLatest ? <Landing key={base} app={current.summary.app.id} /> : <Redirect to={home} />;
  }

  const appPage = named && APP_PAGES.find(({ path }) => path === rest[2]);
  if (named && appPage && !pagesOf(named.summary).includes(appPage)) return <Redirect to={home} />;
  const operatorPage =
    section === "operator" && user?.is_operator && OPERATOR_PAGES.find(({ path }) => path === rest[0]);

  function content() {
    if (named && appPage) {
      return (
        <AppScope key={`${base} ${named.summary.role}`} {...named}>
          <appPage.Page id={rest[3]} />
        </AppScope>
      );
    }
    if (operatorPage) return <operatorPage.Page id={rest[1]} />;
    return section === "apps" && rest.length === 0 ? <AppsPage /> : <NotFound />;
  }
  return (
    <Layout current={current} page={appPage}>
      {content()}
    </Layout>
  );
}

/** An app that was made outside the dashboard has begun already, so it opens at its latest conversation. */
function Landing({ app }: { app: string }) {
  const { data, error } = useOnce(`landing ${app}`, async () => {
    for (const mode of ["live", "test"]) {
      const [row] = (await api.get<Page<InboxRow>>(`/apps/${app}/${mode}/inbox`, { limit: 1 })).data;
      if (row) return `${mode}/conversations/${row.conversation.id}`;
    }
    return "test/overview";
  });
  return data || error ? <Redirect to={`/apps/${app}/${data ?? "test/overview"}`} /> : null;
}

function NotFound() {
  const back = (
    <Link class="button" to="/apps">
      See your apps
    </Link>
  );
  return (
    <>
      <PageHeader title="Not found" />
      <Empty icon={Compass} title="There is no such page" action={back}>
        The address may be mistyped, or belong to an app that is not yours.
      </Empty>
    </>
  );
}
