import { sessionRoutes } from "../sign-in/routes.ts";
import type { AdminRoute } from "./route.ts";

/** Every route under /admin/api that is not a public one. */
export const ADMIN_ROUTES: AdminRoute[] = [...sessionRoutes];
