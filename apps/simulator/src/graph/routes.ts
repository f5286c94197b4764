import type { AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";
import type { Faults } from "../bot-api/faults.ts";
import { addPhoneActionRoute } from "../phones/action-route.ts";
import { addPhoneChatRoutes } from "../phones/chat-routes.ts";
import type { Vendor } from "../phones/vendor.ts";
import type { World } from "../world/world.ts";
import { addGraphApiRoutes } from "./api-routes.ts";
import { Graph } from "./graph.ts";
import { addNumberRoutes } from "./number-routes.ts";
import { actAsPerson, personFields } from "./person-actions.ts";

/** Plays the WhatsApp Cloud API, and the people who write to its numbers. */
export function addGraph(app: FastifyInstance, world: World, faults: Faults, limitsRates: boolean): Vendor {
  const graph = new Graph(world, () => {
    const { address, port } = app.server.address() as AddressInfo;
    return `http://${address}:${port}`;
  });
  app.addHook("preClose", async () => graph.webhooks.close());
  addGraphApiRoutes(app, graph, faults);
  addNumberRoutes(app, graph, limitsRates);
  addPhoneChatRoutes(app, world, graph);
  addPhoneActionRoute(app, world, graph, {
    fields: personFields,
    actions: ["tap", "unsupported", "new_user_id", "edit", "unsend", "form", "call"],
    act: (action) => actAsPerson(graph, action),
  });
  return graph;
}
