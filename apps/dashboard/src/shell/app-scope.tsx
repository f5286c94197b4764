import type { AppSummary, Mode } from "@switchboard/shared/contract/admin";
import type { Right } from "@switchboard/shared/contract/rights";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { createClient } from "../lib/api.ts";
import { AppContext, rightsIn } from "../lib/context.ts";
import { followLog } from "../lib/event-feed.ts";
import { lastApp } from "../lib/stash.ts";
import { Note } from "../ui/index.ts";

interface Props {
  summary: AppSummary;
  mode: Mode;
  children: ComponentChildren;
}

/** Gives the pages inside one app in one mode. Key it by both. */
export function AppScope({ summary, mode, children }: Props) {
  const base = `/apps/${summary.app.id}/${mode}`;
  const admin = createClient(base);
  const v1 = createClient(`${base}/v1`);
  const to = (page: string) => `${base}/${page}`;
  const can = (right: Right) => rightsIn(summary).includes(right);
  useEffect(() => {
    lastApp.put(`${summary.app.id}/${mode}`);
    const stopping = new AbortController();
    void followLog(admin, can("read"), stopping.signal);
    return () => stopping.abort();
  }, []);

  return (
    <AppContext.Provider value={{ ...summary, mode, admin, v1, to, can }}>
      {summary.status === "suspended" && (
        <Note tone="warning">The operator has suspended this app. Its keys are refused until it is resumed.</Note>
      )}
      {children}
    </AppContext.Provider>
  );
}
