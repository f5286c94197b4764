import type { AppSummary } from "@switchboard/shared/contract/admin";
import type { Right } from "@switchboard/shared/contract/rights";
import type { LucideIcon } from "lucide-preact";
import {
  Activity,
  Boxes,
  ChartColumn,
  Hand,
  House,
  KeyRound,
  LayoutTemplate,
  Megaphone,
  MessageCircle,
  MessagesSquare,
  RadioTower,
  Server,
  Settings2,
  Users,
  Webhook,
} from "lucide-preact";
import type { ComponentType } from "preact";
import { rightsIn } from "../lib/context.ts";
import { BroadcastsPage } from "../pages/broadcasts/page.tsx";
import { ChartsPage } from "../pages/charts/charts.tsx";
import { ConversationsPage, QueuePage } from "../pages/conversations/page.tsx";
import { EventsPage } from "../pages/events/page.tsx";
import { KeysPage } from "../pages/keys/page.tsx";
import { AllAppsPage } from "../pages/operator/apps.tsx";
import { ClusterPage } from "../pages/operator/cluster.tsx";
import { LinesPage } from "../pages/operator/lines.tsx";
import { OverviewPage } from "../pages/overview/page.tsx";
import { SendersPage } from "../pages/senders/senders.tsx";
import { SettingsPage } from "../pages/settings/page.tsx";
import { TeamPage } from "../pages/team/page.tsx";
import { TemplatesPage } from "../pages/templates/templates.tsx";
import { WebhooksPage } from "../pages/webhooks/page.tsx";

export interface PageRoute {
  path: string;
  label: string;
  icon: LucideIcon;
  /** For an app's page: the right without which it is not shown. */
  needs?: Right;
  /** `id` is the segment after `path`, if there is one. */
  Page: ComponentType<{ id?: string }>;
  /** Takes the window's whole height, and scrolls inside itself. */
  fill?: boolean;
}

/** Under /apps/{app}/{mode}, in the order of the navigation. */
export const APP_PAGES: PageRoute[] = [
  { path: "overview", needs: "read", label: "Overview", icon: House, Page: OverviewPage },
  {
    path: "conversations",
    needs: "inbox",
    label: "Conversations",
    icon: MessagesSquare,
    Page: ConversationsPage,
    fill: true,
  },
  { path: "queue", needs: "inbox", label: "Queue", icon: Hand, Page: QueuePage, fill: true },
  { path: "broadcasts", needs: "read", label: "Broadcasts", icon: Megaphone, Page: BroadcastsPage },
  { path: "events", needs: "read", label: "Events", icon: Activity, Page: EventsPage },
  { path: "webhooks", needs: "read", label: "Webhooks", icon: Webhook, Page: WebhooksPage },
  { path: "senders", needs: "read", label: "Senders", icon: RadioTower, Page: SendersPage },
  { path: "templates", needs: "read", label: "Templates", icon: LayoutTemplate, Page: TemplatesPage },
  { path: "charts", needs: "read", label: "Charts", icon: ChartColumn, Page: ChartsPage },
  { path: "keys", needs: "manage", label: "API keys", icon: KeyRound, Page: KeysPage },
  { path: "team", needs: "manage", label: "Team", icon: Users, Page: TeamPage },
  { path: "settings", needs: "manage", label: "Settings", icon: Settings2, Page: SettingsPage },
];

export const pagesOf = (app: AppSummary) => APP_PAGES.filter(({ needs }) => needs && rightsIn(app).includes(needs));

/** Under /operator. */
export const OPERATOR_PAGES: PageRoute[] = [
  { path: "apps", label: "All apps", icon: Boxes, Page: AllAppsPage },
  { path: "lines", label: "Lines", icon: MessageCircle, Page: LinesPage },
  { path: "cluster", label: "Workers", icon: Server, Page: ClusterPage },
];
