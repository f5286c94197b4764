import { appRoutes } from "./apps/routes.ts";
import { eventRoutes } from "./events/routes.ts";
import type { Route } from "./http/route.ts";
import { messageRoutes } from "./messages/routes.ts";
import { senderRoutes } from "./senders/routes.ts";
import { endpointRoutes } from "./webhooks/endpoints.ts";

/** Every JSON route. */
export const ROUTES: Route[] = [...appRoutes, ...senderRoutes, ...messageRoutes, ...eventRoutes, ...endpointRoutes];
