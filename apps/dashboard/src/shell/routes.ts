import type { LucideIcon } from "lucide-preact";
import type { ComponentType } from "preact";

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
  // overview
  // conversations
  // events
  // webhooks
  // senders
  // templates
  // charts
  // keys
  // settings
];

/** Under /operator. */
export const OPERATOR_PAGES: PageRoute[] = [
  // operator
];
