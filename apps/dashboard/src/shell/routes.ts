import type { LucideIcon } from "lucide-preact";
import { House, KeyRound, Settings2 } from "lucide-preact";
import type { ComponentType } from "preact";
import { KeysPage } from "../pages/keys/page.tsx";
import { OverviewPage } from "../pages/overview/page.tsx";
import { SettingsPage } from "../pages/settings/page.tsx";

export interface PageRoute {
  path: string;
  label: string;
  icon: LucideIcon;
  /** `id` is the segment after `path`, if there is one. */
  Page: ComponentType<{ id?: string }>;
  /** Takes the window's whole height, and scrolls inside itself. */
  fill?: boolean;
}

/** Under /apps/{app}/{mode}, in the order of the navigation. */
export const APP_PAGES: PageRoute[] = [
  { path: "overview", label: "Overview", icon: House, Page: OverviewPage },
  // conversations
  // events
  // webhooks
  // senders
  // templates
  // charts
  { path: "keys", label: "API keys", icon: KeyRound, Page: KeysPage },
  { path: "settings", label: "Settings", icon: Settings2, Page: SettingsPage },
];

/** Under /operator. */
export const OPERATOR_PAGES: PageRoute[] = [
  // operator
];
