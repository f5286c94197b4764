import { getConversation } from "@switchboard/core/conversations/conversations";
import { outgoingJson } from "@switchboard/core/log/events";
import { readRecentEvents } from "@switchboard/core/log/queries";
import { findMessages } from "@switchboard/core/messages/search";
import { readChat } from "@switchboard/core/reports/chat";
import { readChecklist } from "@switchboard/core/reports/checklist";
import { findConversations, toInboxRows, toSearchRows } from "@switchboard/core/reports/inbox";
import { readQueueSize } from "@switchboard/core/reports/queue";
import { readStats } from "@switchboard/core/reports/stats";
import { readPostedBody } from "@switchboard/core/turns/held-deliveries";
import { QueueFilter, StatsRange } from "@switchboard/shared/contract/admin";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import { filledText } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { READING_EVENTS } from "../auth/needs.ts";
import { TypeFilter } from "../events/routes.ts";
import { signalOf } from "../http/mount.ts";
import { pageFields } from "../http/paging.ts";
import { adminRoute, SearchText } from "./route.ts";

const { after, limit } = pageFields;

const checklist = adminRoute({
  route: "GET /apps/{app}/{mode}/checklist",
  access: "person",
  needs: ["read"],
  async handle({ runtime, scope }) {
    return readChecklist(runtime.sql, scope, runtime.clock.now());
  },
});

const inbox = adminRoute({
  route: "GET /apps/{app}/{mode}/inbox",
  access: "person",
  needs: ["read", "inbox"],
  query: v.object({ q: SearchText, queue: v.optional(QueueFilter), after, limit }),
  async handle({ runtime, scope, query }) {
    const { data, has_more } = await findConversations(runtime.sql, scope, query, runtime.clock.now());
    return { data: await toInboxRows(runtime.sql, data, runtime.clock.now()), has_more };
  },
});

const inboxRow = adminRoute({
  route: "GET /apps/{app}/{mode}/inbox/{id}",
  access: "person",
  needs: ["read", "inbox"],
  async handle({ runtime, scope, params }) {
    const [row] = await toInboxRows(
      runtime.sql,
      [await getConversation(runtime.sql, scope, params.id)],
      runtime.clock.now(),
    );
    if (!row) throw errors.notFound("conversation");
    return row;
  },
});

const chat = adminRoute({
  route: "GET /apps/{app}/{mode}/inbox/{id}/messages",
  access: "person",
  needs: ["read", "inbox"],
  query: v.object({ around: v.optional(idSchema("msg")), after, limit }),
  async handle({ runtime, scope, params, query }) {
    return readChat(runtime.sql, await getConversation(runtime.sql, scope, params.id), query);
  },
});

const search = adminRoute({
  route: "GET /apps/{app}/{mode}/search",
  access: "person",
  needs: ["read", "inbox"],
  query: v.object({
    q: v.optional(filledText(200)),
    conversation: v.optional(idSchema("conv")),
    external_id: v.optional(filledText(255)),
    after,
    limit,
  }),
  async handle({ runtime, scope, query, pageRoom, reply, stopping }) {
    const found = await findMessages(runtime, scope, query, { pageRoom, signal: () => signalOf(reply, stopping) });
    return { data: await toSearchRows(runtime.sql, found.data, runtime.clock.now()), has_more: found.has_more };
  },
});

const postedBody = adminRoute({
  route: "GET /apps/{app}/{mode}/deliveries/{id}/body",
  access: "person",
  needs: ["read"],
  async handle({ runtime, scope, params }) {
    return JSON.parse(await readPostedBody(runtime.sql, scope, params.id));
  },
});

const queue = adminRoute({
  route: "GET /apps/{app}/{mode}/queue",
  access: "person",
  needs: ["read", "inbox"],
  async handle({ runtime, scope }) {
    return readQueueSize(runtime.sql, scope, runtime.clock.now());
  },
});

const recentEvents = adminRoute({
  route: "GET /apps/{app}/{mode}/recent-events",
  access: "person",
  ...READING_EVENTS,
  query: v.object({
    type: v.optional(TypeFilter),
    before: v.optional(idSchema("evt")),
    until: v.optional(idSchema("evt")),
    limit,
  }),
  async handle({ runtime, scope, query, pageRoom, reply, stopping }) {
    const { head, ...found } = await readRecentEvents(runtime.sql, scope, query, {
      pageRoom,
      signal: () => signalOf(reply, stopping),
    });
    const data = found.data.map((event) => JSON.parse(outgoingJson(event, runtime.clock.now())));
    return { data, has_more: found.has_more, head: head.id || undefined };
  },
});

const stats = adminRoute({
  route: "GET /apps/{app}/{mode}/stats",
  access: "person",
  needs: ["read"],
  query: v.object({ range: v.optional(StatsRange, "24h") }),
  async handle({ runtime, scope, query }) {
    return readStats(runtime.sql, scope, query.range, runtime.clock.now());
  },
});

export const trafficRoutes = [checklist, inbox, inboxRow, chat, search, postedBody, queue, recentEvents, stats];
