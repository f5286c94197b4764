import { getConversation } from "@switchboard/core/conversations/conversations";
import { outgoingJson } from "@switchboard/core/log/events";
import { readRecentEvents } from "@switchboard/core/log/queries";
import { readChecklist } from "@switchboard/core/reports/checklist";
import { findConversations, readQueueSize, toInboxRows } from "@switchboard/core/reports/inbox";
import { readStats } from "@switchboard/core/reports/stats";
import { StatsRange } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import * as v from "valibot";
import { TypeFilter } from "../events/routes.ts";
import { signalOf } from "../http/mount.ts";
import { pageFields } from "../http/paging.ts";
import { actAs } from "./apps/owned.ts";
import { adminRoute, SearchText } from "./route.ts";

const { after, limit } = pageFields;

const checklist = adminRoute({
  route: "GET /apps/{app}/{mode}/checklist",
  access: "person",
  async handle({ runtime: { sql, clock }, user, params }) {
    const { scope } = await actAs(sql, user, params);
    return readChecklist(sql, scope, clock.now());
  },
});

const inbox = adminRoute({
  route: "GET /apps/{app}/{mode}/inbox",
  access: "person",
  query: v.object({ q: SearchText, queue: v.optional(v.literal("true")), after, limit }),
  async handle({ runtime: { sql, clock }, user, params, query }) {
    const { scope } = await actAs(sql, user, params);
    const { data, has_more } = await findConversations(sql, scope, query, clock.now());
    return { data: await toInboxRows(sql, data, clock.now()), has_more };
  },
});

const inboxRow = adminRoute({
  route: "GET /apps/{app}/{mode}/inbox/{id}",
  access: "person",
  async handle({ runtime: { sql, clock }, user, params }) {
    const { scope } = await actAs(sql, user, params);
    const [row] = await toInboxRows(sql, [await getConversation(sql, scope, params.id)], clock.now());
    if (!row) throw errors.notFound("conversation");
    return row;
  },
});

const queue = adminRoute({
  route: "GET /apps/{app}/{mode}/queue",
  access: "person",
  async handle({ runtime: { sql, clock }, user, params }) {
    const { scope } = await actAs(sql, user, params);
    return readQueueSize(sql, scope, clock.now());
  },
});

const recentEvents = adminRoute({
  route: "GET /apps/{app}/{mode}/recent-events",
  access: "person",
  query: v.object({ type: v.optional(TypeFilter), before: v.optional(idSchema("evt")), limit }),
  async handle({ runtime: { sql, clock }, user, params, query, pageRoom, reply, stopping }) {
    const { scope } = await actAs(sql, user, params);
    const { head, ...found } = await readRecentEvents(sql, scope, query, {
      pageRoom,
      signal: () => signalOf(reply, stopping),
    });
    const data = found.data.map((event) => JSON.parse(outgoingJson(event, clock.now())));
    return { data, has_more: found.has_more, head: head.id || undefined };
  },
});

const stats = adminRoute({
  route: "GET /apps/{app}/{mode}/stats",
  access: "person",
  query: v.object({ range: v.optional(StatsRange, "24h") }),
  async handle({ runtime: { sql, clock }, user, params, query }) {
    const { scope } = await actAs(sql, user, params);
    return readStats(sql, scope, query.range, clock.now());
  },
});

export const trafficRoutes = [checklist, inbox, inboxRow, queue, recentEvents, stats];
