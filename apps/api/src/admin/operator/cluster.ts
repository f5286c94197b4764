import { takeCensus } from "@switchboard/core/reports/census";
import type { ClusterState } from "@switchboard/shared/contract/admin";
import { adminRoute } from "../route.ts";

export const clusterRoute = adminRoute({
  route: "GET /operator/cluster",
  access: "operator",
  async handle({ runtime }): Promise<ClusterState> {
    const { workers, senders, backlog, setAside, standby } = await takeCensus(runtime);
    return {
      workers,
      senders,
      set_aside: setAside,
      standby,
      backlog: backlog.map(({ oldestSeconds, overdueSeconds, ...group }) => {
        return { ...group, oldest_seconds: oldestSeconds, overdue_seconds: overdueSeconds };
      }),
    };
  },
});
