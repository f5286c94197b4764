import type { AppSummary, Mode, SessionInfo } from "@switchboard/shared/contract/admin";
import { type Right, ROLE_RIGHTS } from "@switchboard/shared/contract/rights";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client } from "./api.ts";

interface CurrentApp extends AppSummary {
  mode: Mode;
  /** Whether the person's role has this right here. */
  can(right: Right): boolean;
  /** The public API, as this app in this mode. */
  v1: Client;
  /** What only the dashboard may ask about this app in this mode. */
  admin: Client;
  /** The path of one of this app's pages. */
  to(page: string): string;
}

export const SessionContext = createContext<(SessionInfo & { reload(): Promise<unknown> }) | undefined>(undefined);
export const AppsContext = createContext<AppSummary[] | undefined>(undefined);
export const AppContext = createContext<CurrentApp | undefined>(undefined);

function provided<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("A page was rendered outside the shell.");
  return value;
}

export const useSession = () => provided(useContext(SessionContext));
export const useApps = () => provided(useContext(AppsContext));
export const useApp = () => provided(useContext(AppContext));

export const rightsIn = ({ role = "staff" }: AppSummary) => ROLE_RIGHTS[role];
