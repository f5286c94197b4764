import { randomBytes } from "node:crypto";
import type { EventConversation, EventPayload } from "@switchboard/shared/contract/events";
import { type Id, timePart } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { ifDebugging, requestIdOf } from "../metrics/instruments.ts";
import type { StoredEvent } from "./events.ts";

export type EventDraft = EventPayload & {
  scope: Scope;
  conversation?: EventConversation;
  /** When the service learned of what happened, if before this transaction. */
  receivedAt?: number;
};

/** What `append_events` decided about the drafts. */
export interface Appended {
  ids: Id<"evt">[];
  with_staff: Id<"evt">[];
}

const [BY_AGENT, BY_STAFF] = ['"control":"agent"', '"control":"human"'];
const DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/** Who did this, if it was in a group. */
export const writerOf = (data: EventPayload["data"]) =>
  "emoji" in data ? data.from : "message" in data ? data.message.from : undefined;

/** An event's JSON from after its id. Its conversation comes before anything that a person wrote. */
function bodyAfterId({ scope, type, conversation, data, receivedAt }: EventDraft, now: number): string {
  if (conversation) conversation.control = "agent";
  const timing = { received_at: iso(receivedAt ?? now), stored_at: iso(now) };
  const { app_id: app, livemode } = scope;
  return JSON.stringify({ type, created_at: timing.stored_at, app, livemode, conversation, data, timing }).slice(1);
}

/** The arguments of `append_events`, which `publish` calls. */
export function prepareAppend({ now, runtime }: Transaction, drafts: EventDraft[]) {
  const bodies = drafts.map((draft) => bodyAfterId(draft, now));
  const debug = ifDebugging(runtime.log);
  const random = randomBytes(7 * drafts.length);
  const columns = drafts.map(({ scope: { app_id, livemode }, type, conversation, data }, index) => {
    let salt = "";
    for (let at = 7 * index; at < 7 * index + 7; at++) salt += DIGITS[(random[at] ?? 0) % 32];
    return { app_id, livemode, type, conversation_id: conversation?.id, from_id: writerOf(data), salt };
  });

  return {
    args: [columns, bodies.join("\n"), timePart(now)],

    characters: bodies.reduce((sum, body) => sum + body.length, 0),

    /** The committed events. */
    stored(appended: Appended) {
      const withStaff = new Set(appended.with_staff);
      return drafts.map(({ scope: { app_id, livemode }, type, conversation, data }, index): Scope & StoredEvent => {
        const id = appended.ids[index] as Id<"evt">;
        const seq = Number.parseInt(id.slice(14, -7), 16);
        const body = `{"id":"${id}",${withStaff.has(id) ? bodies[index]?.replace(BY_AGENT, BY_STAFF) : bodies[index]}`;
        const message = "message" in data && typeof data.message === "object" ? data.message.id : undefined;
        debug?.debug({ request_id: requestIdOf(id), app: app_id, event: id, type, message }, "Stored an event");
        return { app_id, livemode, id, seq, type, conversation_id: conversation?.id ?? null, body };
      });
    },
  };
}

export async function createLogs(sql: Queryable, app: Id<"app">): Promise<void> {
  await sql`insert into log_heads (app_id, livemode) values (${app}, false), (${app}, true)`;
}
