import type { SessionInfo } from "@switchboard/shared/contract/admin";
import { useEffect } from "preact/hooks";
import { api, attachSession } from "../lib/api.ts";
import { SessionContext, useSession } from "../lib/context.ts";
import { useGet } from "../lib/queries.ts";
import { useLocation } from "../lib/router.ts";
import { returnPath } from "../lib/stash.ts";
import { keepDraftsOf } from "../pages/conversations/drafts.ts";
import { ClaimPage } from "../pages/entry/claim.tsx";
import { DevicePage } from "../pages/entry/device.tsx";
import { JoinPage } from "../pages/entry/join.tsx";
import { LoginPage, SignIn } from "../pages/entry/login.tsx";
import { Panel } from "../pages/entry/panel.tsx";
import { ErrorNote, Toasts } from "../ui/index.ts";
import { Workspace } from "./workspace.tsx";

export function Root() {
  const { data, error, reload } = useGet<SessionInfo>(api.url("/session"));

  if (!data) {
    return error ? (
      <Panel title="The dashboard cannot load">
        <ErrorNote error={error} retry={reload} />
      </Panel>
    ) : null;
  }
  attachSession(data.csrf_token, reload);
  keepDraftsOf(data.user?.id);
  return (
    <SessionContext.Provider value={{ ...data, reload }}>
      <Screen />
      <Toasts />
    </SessionContext.Provider>
  );
}

function Screen() {
  const { path } = useLocation();
  const { user } = useSession();
  useEffect(() => {
    if (user && path !== "/login") returnPath.clear();
  }, [user?.id, path]);
  if (path === "/login") return <LoginPage />;
  if (path === "/join") return <JoinPage />;
  if (!user) return <SignIn />;
  if (path === "/device") return <DevicePage key={user.id} />;
  if (path === "/claim") return <ClaimPage key={user.id} />;
  return <Workspace key={user.id} />;
}
