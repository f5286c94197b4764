import { claimRoutes } from "../claims/routes.ts";
import { approvalRoutes } from "../device/approval.ts";
import { sessionRoutes } from "../sign-in/routes.ts";
import { keyRoutes } from "./apps/keys.ts";
import { ownAppRoutes } from "./apps/routes.ts";
import { allAppRoutes } from "./operator/apps.ts";
import { clusterRoute } from "./operator/cluster.ts";
import { lineRoutes } from "./operator/lines.ts";
import type { AdminRoute } from "./route.ts";
import { trafficRoutes } from "./traffic/routes.ts";

/** Every route under /admin/api that is not a public one. */
export const ADMIN_ROUTES: AdminRoute[] = [
  ...sessionRoutes,
  ...approvalRoutes,
  ...claimRoutes,
  ...ownAppRoutes,
  ...keyRoutes,
  ...trafficRoutes,
  ...allAppRoutes,
  ...lineRoutes,
  clusterRoute,
];
