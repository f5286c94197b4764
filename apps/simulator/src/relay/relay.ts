import type { FastifyInstance } from "fastify";
import type { Faults } from "../bot-api/faults.ts";
import { addPhoneActionRoute } from "../phones/action-route.ts";
import { CallRecord } from "../phones/calls.ts";
import { addPhoneChatRoutes } from "../phones/chat-routes.ts";
import { Table } from "../phones/table.ts";
import { chosenSender, type Vendor } from "../phones/vendor.ts";
import type { World } from "../world/world.ts";
import { addApiRoutes } from "./api-routes.ts";
import { ENDPOINTS } from "./endpoint-table.ts";
import { relayFailure } from "./errors.ts";
import { addLineRoutes } from "./line-routes.ts";
import { Mac } from "./mac.ts";
import { GROUP, type Line } from "./model.ts";
import { act } from "./person-actions.ts";
import { address, lineActions, lineFields } from "./person-fields.ts";

/** Plays a BlueBubbles 1.9.9 relay for each iMessage line. */
export function addRelay(app: FastifyInstance, world: World, faults: Faults): Vendor<Line> {
  const vendor: Vendor<Line> = {
    noun: "line",
    senders: new Table(world, "lines"),
    calls: new CallRecord(),
    address,
    methods: ENDPOINTS.map(({ method }) => method),
    failure: relayFailure,
  };
  const macs = new Map<string, Mac>();
  function macOf(id: string): Mac {
    const mac = macs.get(id) ?? new Mac(world, vendor.senders, chosenSender(vendor, id).id);
    macs.set(id, mac);
    return mac;
  }
  app.addHook("preClose", async () => {
    for (const mac of macs.values()) mac.watcher.stop();
  });

  addLineRoutes(app, vendor.senders, macOf);
  addApiRoutes(app, macOf, faults, vendor.calls);
  addPhoneChatRoutes(app, world, vendor);
  addPhoneActionRoute(app, world, vendor, {
    fields: lineFields,
    actions: Object.keys(lineActions) as (keyof typeof lineActions)[],
    groupOf: ({ group }) => (group ? GROUP : undefined),
    act: (action) => act(macOf(action.sender.id), action),
  });
  return vendor;
}
