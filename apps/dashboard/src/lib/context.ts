import type { Allowance, App, ChannelName } from "@switchboard/shared/contract/resources";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client } from "./api.ts";
import type { EventFeed } from "./event-feed.ts";

export type Mode = "test" | "live";

export interface Session {
  user?: { id: string; name: string; email?: string; provider: string; is_operator: boolean };
  csrf_token?: string;
  providers: { id: string; name: string }[];
  base_url: string;
  channels: ChannelName[];
  simulator_url?: string;
}

export interface OwnedApp {
  app: App;
  status: string;
  allowance?: Allowance;
}

interface CurrentApp extends OwnedApp {
  mode: Mode;
  /** The public API, as this app in this mode. */
  v1: Client;
  /** What only the dashboard may ask about this app in this mode. */
  admin: Client;
  feed: EventFeed;
  /** The path of one of this app's pages. */
  to(page: string): string;
}

export const SessionContext = createContext<(Session & { reload(): Promise<void> }) | undefined>(undefined);
export const AppsContext = createContext<{ apps: OwnedApp[]; reload(): Promise<void> } | undefined>(undefined);
export const AppContext = createContext<CurrentApp | undefined>(undefined);

function provided<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("A page was rendered outside the shell.");
  return value;
}

export const useSession = () => provided(useContext(SessionContext));
export const useApps = () => provided(useContext(AppsContext));
export const useApp = () => provided(useContext(AppContext));
