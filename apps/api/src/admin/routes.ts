import { keyRoutes } from "./apps/keys.ts";
import { ownAppRoutes } from "./apps/routes.ts";
import { teamRoutes } from "./apps/team.ts";
import { claimRoutes } from "./claims.ts";
import { approvalRoutes } from "./device.ts";
import { allAppRoutes } from "./operator/apps.ts";
import { clusterRoute } from "./operator/cluster.ts";
import { lineRoutes } from "./operator/lines.ts";
import type { AdminRoute } from "./route.ts";
import { sessionRoutes } from "./sign-in.ts";
import { trafficRoutes } from "./traffic.ts";

/** Every route under /admin/api that is not a public one. */
export const ADMIN_ROUTES: AdminRoute[] = [
  ...sessionRoutes,
  ...approvalRoutes,
  ...claimRoutes,
  ...ownAppRoutes,
  ...keyRoutes,
  ...teamRoutes,
  ...trafficRoutes,
  ...allAppRoutes,
  ...lineRoutes,
  clusterRoute,
];
