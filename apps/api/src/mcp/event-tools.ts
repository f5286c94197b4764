import { moveBookmarks, readBookmarks } from "@switchboard/core/log/bookmarks";
import { readHead, readStart } from "@switchboard/core/log/queries";
import type { Page } from "@switchboard/core/paging/pages";
import { EVENT_TYPES, type Event } from "@switchboard/shared/contract/events";
import { validate } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { TypeFilter } from "../events/routes.ts";
import { waitField } from "../events/wait.ts";
import { Cursor } from "../http/paging.ts";
import { recallAnswer } from "./last-answer.ts";
import { asQuery, callRoute, fromRoute } from "./routes.ts";
import { queryShape } from "./schemas.ts";
import { DEFAULT_WAIT_SECONDS, type Exchange, type Fields, type Tool } from "./tool.ts";

const Wait = v.object({
  after: v.optional(Cursor),
  type: v.optional(TypeFilter),
  ...waitField,
  again: v.optional(v.boolean()),
  idempotency_key: v.optional(v.pipe(v.string(), v.maxLength(255))),
});

/** An event without the fields that tell a model nothing. */
const brief = ({ app: _, livemode: __, timing: ___, ...event }: Event) => event;

async function readEvents(exchange: Exchange, args: Fields) {
  const { data, has_more } = await callRoute<Page<Event>>(exchange, "listEvents", args);
  return { data: data.map(brief), has_more };
}

async function waitForEvent(exchange: Exchange, args: Fields) {
  const { caller, services } = exchange;
  const { runtime } = services;
  const asked = validate(Wait, asQuery(args));
  const { after, type, wait = DEFAULT_WAIT_SECONDS } = asked;
  const { repeated, keep } = await recallAnswer(exchange, asked);
  if (repeated) {
    const data = await Promise.all(repeated.events.map((event) => callRoute<Event>(exchange, "getEvent", { event })));
    await keep(repeated.events, repeated.has_more);
    return { data: data.map(brief), has_more: repeated.has_more };
  }

  const types = [...new Set(type ?? EVENT_TYPES)];
  const given = after === "now" ? (await readHead(runtime.sql, caller.scope)).id : after;
  const bookmarkOf = given === undefined ? await readBookmarks(runtime, caller) : () => given;
  let cursor = types.map(bookmarkOf).sort()[0] ?? "";

  // A cursor that the model gave is refused when it has expired. Ours has to go on, and says what it lost.
  const start = given === undefined && cursor ? (await readStart(runtime.sql, caller.scope)).id : "";
  const expired = cursor < start;
  if (expired) cursor = start;

  const deadline = performance.now() + wait * 1000;
  for (;;) {
    const left = Math.max(0, Math.round((deadline - performance.now()) / 1000));
    const page = await readEvents(exchange, { after: cursor, type: types, wait: left });
    const data = page.data.filter((event) => event.id > bookmarkOf(event.type));
    cursor = page.data.at(-1)?.id ?? cursor;
    if (data.length === 0 && page.data.length > 0) continue;
    const isAbandoned = await exchange.isAbandoned();
    await keep(isAbandoned ? [] : data.map(({ id }) => id), page.has_more);
    if (!isAbandoned) await moveBookmarks(runtime, caller, types, cursor);
    return {
      data,
      has_more: page.has_more,
      ...(expired && { note: "Some events had passed the log's retention before you asked for them." }),
    };
  }
}

const events = fromRoute("listEvents");

export const EVENT_TOOLS: Tool[] = [
  {
    name: "wait_for_event",
    title: "Wait for an event",
    description:
      "Gives the events that it has not given this key yet, oldest first, waiting for one if there is none " +
      `(${DEFAULT_WAIT_SECONDS} s by default). Nothing between two calls is missed. Empty \`data\` means nothing ` +
      'yet: call again. For what people write, pass type ["message.received"]. Omit `after`, except to go on from ' +
      'an event id, or "now" to skip a backlog. If a call fails or times out, repeat it with `again: true`, which ' +
      "gives what its lost answer held.",
    needs: ["read"],
    effect: "reads",
    input: queryShape(Wait),
    output: { properties: { ...events.output.properties, note: { type: "string" } } },
    run: waitForEvent,
  },
  {
    ...events,
    name: "list_events",
    title: "List events",
    description:
      "Reads the event log, oldest first; page with `after` (an event id). Does not affect what wait_for_event gives.",
    run: readEvents,
  },
];
