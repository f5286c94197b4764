import {
  cancelBroadcast,
  createBroadcast,
  getBroadcast,
  readBroadcastPage,
  toBroadcast,
} from "@switchboard/core/broadcasts/broadcasts";
import { readRecipientPage, toRecipient } from "@switchboard/core/broadcasts/recipients";
import { mapPage } from "@switchboard/core/paging/pages";
import { getSender } from "@switchboard/core/senders/senders";
import { Broadcast, BroadcastRecipient, NewBroadcast } from "@switchboard/shared/contract/broadcasts";
import { errors } from "@switchboard/shared/contract/errors";
import { BROADCASTS, DAY, MAX_SCHEDULE_DAYS } from "@switchboard/shared/contract/limits";
import * as v from "valibot";
import { signed } from "../auth/keys.ts";
import { staffFields } from "../auth/needs.ts";
import { PageQuery, pageFields, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { checkReferences } from "./references.ts";

const create = route({
  route: "POST /v1/broadcasts",
  name: "createBroadcast",
  needs: ["manage"],
  alsoNeeds: staffFields,
  summary:
    "Send to many people from one sender. Each message passes the gate, waits for pacing and budgets, and gives way to replies",
  body: NewBroadcast,
  maxBytes: BROADCASTS.bodyBytes,
  status: 202,
  answer: Broadcast,
  async handle({ runtime, channels, caller, requestId, body, commit }) {
    const sender = await getSender(runtime.sql, caller.scope, body.sender, "sender");
    if ((sender.app_id !== null) !== caller.scope.livemode)
      throw errors.wrongMode(caller.scope.livemode, { sender: sender.id });
    if (sender.status !== "active") throw errors.senderInactive(sender.status, { sender: sender.id });
    const empty = body.content ? -1 : body.to.findIndex(({ content }) => !content);
    if (empty >= 0) throw errors.invalid("content", `is required, since \`to.${empty}\` has none of its own`);
    const [now, begins] = [runtime.clock.now(), Date.parse(body.send_at ?? "")];
    if (begins > now + MAX_SCHEDULE_DAYS * DAY)
      throw errors.invalid("send_at", `is more than ${MAX_SCHEDULE_DAYS} days ahead`, "Schedule it nearer the time.");
    if (Date.parse(body.expires_at ?? "") <= Math.max(now, begins || 0))
      throw errors.invalid("expires_at", "is before the broadcast would begin");
    const channel = channels.get(sender.channel);
    await checkReferences(runtime, caller.scope, channel, body);
    return commit(async (tx) =>
      toBroadcast(
        { ...runtime, sql: tx.sql },
        await createBroadcast(tx, caller.scope, channel, signed(caller, body), requestId),
      ),
    );
  },
});

const list = route({
  route: "GET /v1/broadcasts",
  name: "listBroadcasts",
  needs: ["read"],
  summary: "Broadcasts, newest first",
  query: PageQuery,
  answer: pageOf(Broadcast),
  async handle({ runtime, caller, query }) {
    const { data: found, has_more } = await readBroadcastPage(runtime.sql, caller.scope, query);
    const data: Broadcast[] = [];
    for (const row of found) data.push(await toBroadcast(runtime, row));
    return { data, has_more };
  },
});

const show = route({
  route: "GET /v1/broadcasts/{id}",
  name: "getBroadcast",
  needs: ["read"],
  summary: "One broadcast, with its progress",
  answer: Broadcast,
  handle: async ({ runtime, caller, id }) => toBroadcast(runtime, await getBroadcast(runtime.sql, caller.scope, id)),
});

const listRecipients = route({
  route: "GET /v1/broadcasts/{id}/recipients",
  name: "listBroadcastRecipients",
  needs: ["read"],
  summary: "Each recipient's outcome, in the order of the list",
  query: v.object({ ...pageFields, status: v.optional(BroadcastRecipient.entries.status) }),
  answer: pageOf(BroadcastRecipient),
  async handle({ runtime: { sql }, caller, id, query }) {
    return mapPage(await readRecipientPage(sql, await getBroadcast(sql, caller.scope, id), query), toRecipient);
  },
});

const cancel = route({
  route: "DELETE /v1/broadcasts/{id}",
  name: "cancelBroadcast",
  needs: ["manage"],
  summary: "Cancel the rest of a broadcast. What has left stays",
  answer: Broadcast,
  async handle({ runtime, caller: { scope }, id, commit }) {
    await commit(async (tx) => {
      const broadcast = await getBroadcast(tx.sql, scope, id);
      await cancelBroadcast(tx, broadcast);
      return broadcast;
    });
    return toBroadcast(runtime, await getBroadcast(runtime.sql, scope, id));
  },
});

export const broadcastRoutes = [create, list, show, listRecipients, cancel];
