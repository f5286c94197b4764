import type { LucideIcon } from "lucide-preact";
import {
  Activity,
  Boxes,
  ChartColumn,
  Hand,
  House,
  KeyRound,
  LayoutTemplate,
  MessageCircle,
  MessagesSquare,
  RadioTower,
  Server,
  Settings2,
  Webhook,
} from "lucide-preact";
import type { ComponentType } from "preact";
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
import { TemplatesPage } from "../pages/templates/templates.tsx";
import { WebhooksPage } from "../pages/webhooks/page.tsx";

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
  { path: "conversations", label: "Conversations", icon: MessagesSquare, Page: ConversationsPage, fill: true },
  { path: "queue", label: "Queue", icon: Hand, Page: QueuePage, fill: true },
  { path: "events", label: "Events", icon: Activity, Page: EventsPage },
  { path: "webhooks", label: "Webhooks", icon: Webhook, Page: WebhooksPage },
  { path: "senders", label: "Senders", icon: RadioTower, Page: SendersPage },
  { path: "templates", label: "Templates", icon: LayoutTemplate, Page: TemplatesPage },
  { path: "charts", label: "Charts", icon: ChartColumn, Page: ChartsPage },
  { path: "keys", label: "API keys", icon: KeyRound, Page: KeysPage },
  { path: "settings", label: "Settings", icon: Settings2, Page: SettingsPage },
];

/** Under /operator. */
export const OPERATOR_PAGES: PageRoute[] = [
  { path: "apps", label: "All apps", icon: Boxes, Page: AllAppsPage },
  { path: "lines", label: "Lines", icon: MessageCircle, Page: LinesPage },
  { path: "cluster", label: "Workers", icon: Server, Page: ClusterPage },
];
