import { outgoingJson, type StoredEvent } from "@switchboard/core/log/events";
import { findEvent, readEventPage } from "@switchboard/core/log/queries";
import { hearsMessages } from "@switchboard/core/trace/listeners";
import { errors } from "@switchboard/shared/contract/errors";
import { Event, EventType } from "@switchboard/shared/contract/events";
import { idSchema } from "@switchboard/shared/contract/ids";
import * as v from "valibot";
import { READING_EVENTS } from "../auth/needs.ts";
import { pageFields, pageOf } from "../http/paging.ts";
import { Prepared, route } from "../http/route.ts";
import { notePoll } from "../trace/polls.ts";
import { readOrWait, waitField } from "./wait.ts";

/** The `type` parameter, given once or up to 20 times. */
export const TypeFilter = v.pipe(
  v.union(
    [EventType, v.pipe(v.array(EventType), v.maxLength(20))],
    "must be one event type, such as message.received, and may be repeated",
  ),
  v.transform((types) => [types].flat()),
);

const listEvents = route({
  route: "GET /v1/events",
  name: "listEvents",
  ...READING_EVENTS,
  summary: "The event log, oldest first",
  query: v.object({
    ...pageFields,
    ...waitField,
    type: v.optional(TypeFilter),
    conversation: v.optional(idSchema("conv")),
    from: v.optional(
      v.pipe(
        v.picklist(["start", "end"], "must be start or end"),
        v.description("`end` gives the newest events, still oldest first. Not together with `after`."),
      ),
    ),
  }),
  answer: pageOf(Event),
  async handle(call) {
    const { sql, clock } = call.runtime;
    const { type, conversation, after } = call.query;
    const fromEnd = call.query.from === "end";
    if (fromEnd && after) throw errors.invalid("from", "cannot be `end` together with `after`", "Send one of the two.");
    if (!fromEnd && hearsMessages(type)) notePoll(call, conversation);
    const read = () => readEventPage(sql, call.caller.scope, call.query, call);
    const matches = (event: StoredEvent) =>
      (!type || type.includes(event.type)) && (!conversation || event.conversation_id === conversation);
    const { data, has_more } = await readOrWait(call, read, matches);
    const now = clock.now();
    return new Prepared(`{"data":[${data.map((event) => outgoingJson(event, now)).join()}],"has_more":${has_more}}`);
  },
});

const getEvent = route({
  route: "GET /v1/events/{id}",
  name: "getEvent",
  needs: ["read"],
  summary: "One event",
  answer: Event,
  async handle({ runtime: { sql, clock }, caller, id }) {
    const event = await findEvent(sql, caller.scope, id);
    if (!event) throw errors.notFound("event");
    return new Prepared(outgoingJson(event, clock.now()));
  },
});

export const eventRoutes = [listEvents, getEvent];
