import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { listeningOn } from "../system/ports.ts";

/**
 * In the order that `up` starts them. It stops them in reverse, so the gate is still there to judge
 * the last sends of the api and the last replies of the dispatcher.
 */
export const ROLES = {
  poller: async (runtime) => (await import("@switchboard/poller")).startPoller(runtime),
  gate: async (runtime) => (await import("@switchboard/gate")).startGate(runtime),
  dispatcher: async (runtime) => (await import("@switchboard/dispatcher")).startDispatcher(runtime),
  api: async (runtime) => {
    const { startApi } = await import("@switchboard/api");
    const { host, port } = runtime.config;
    return listeningOn({ setting: "PORT", host, port }, () => startApi(runtime));
  },
} satisfies Record<string, (runtime: Runtime) => Promise<{ stop(): Promise<void> }>>;

export type Role = keyof typeof ROLES;
