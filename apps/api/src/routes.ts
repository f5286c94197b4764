import { appRoutes } from "./apps/routes.ts";
import { broadcastRoutes } from "./broadcasts/routes.ts";
import { contactRoutes } from "./contacts/routes.ts";
import { conversationRoutes } from "./conversations/routes.ts";
import { createDeviceAuthorization } from "./device/start.ts";
import { pollDeviceToken } from "./device/token.ts";
import { eventRoutes } from "./events/routes.ts";
import { fileRoutes } from "./files/routes.ts";
import type { Route } from "./http/route.ts";
import { createInvite } from "./invites/routes.ts";
import { actionRoutes } from "./messages/actions.ts";
import { messageRoutes } from "./messages/routes.ts";
import { streamMessage } from "./messages/streamed/route.ts";
import { senderRoutes } from "./senders/routes.ts";
import { templateRoutes } from "./templates/routes.ts";
import { traceConversation } from "./trace/routes.ts";
import { turnRoutes } from "./turns/routes.ts";
import { deliveryRoutes } from "./webhooks/deliveries.ts";
import { endpointRoutes } from "./webhooks/endpoints.ts";

/** Every JSON route. */
export const ROUTES: Route[] = [
  ...appRoutes,
  createDeviceAuthorization,
  pollDeviceToken,
  ...senderRoutes,
  ...turnRoutes,
  ...conversationRoutes,
  traceConversation,
  ...messageRoutes,
  streamMessage,
  ...actionRoutes,
  ...broadcastRoutes,
  ...contactRoutes,
  createInvite,
  ...fileRoutes,
  ...eventRoutes,
  ...endpointRoutes,
  ...deliveryRoutes,
  ...templateRoutes,
];
