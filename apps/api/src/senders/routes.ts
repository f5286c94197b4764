import { errors } from "@switchboard/shared/contract/errors";
import { Access, Sender } from "@switchboard/shared/contract/resources";
import { fields } from "@switchboard/shared/contract/validate";
import { type SenderRow, toSender } from "@switchboard/shared/store/senders";
import { mapPage, PageQuery, pageOf, readPage } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { connectOwnSender, disconnectOwnSender } from "./connect.ts";
import { getSender, visibleTo } from "./queries.ts";

const listSenders = route({
  route: "GET /v1/senders",
  name: "listSenders",
  summary: "The sandbox senders with this app's join code (test key), or the app's own senders (live key)",
  query: PageQuery,
  answer: pageOf(Sender),
  async handle({ runtime: { sql }, channels, caller: { scope, joinCode }, query }) {
    // A sandbox bot that the operator replaced is of no use to anyone.
    const filter = scope.livemode ? undefined : sql`and status <> 'banned'`;
    const list = { table: "senders", prefix: "snd", scope, holds: visibleTo(sql, scope), filter };
    return mapPage(await readPage<SenderRow>(sql, list, query), (sender) => toSender(sender, channels, joinCode));
  },
});

const showSender = route({
  route: "GET /v1/senders/{id}",
  name: "getSender",
  summary: "One sender",
  answer: Sender,
  async handle({ runtime, channels, caller, id }) {
    return toSender(await getSender(runtime.sql, caller.scope, id), channels, caller.joinCode);
  },
});

const updateSender = route({
  route: "PATCH /v1/senders/{id}",
  name: "updateSender",
  summary: "Choose who reaches the agent through a dedicated sender: anyone, or only those invited",
  body: fields({ access: Access }),
  answer: Sender,
  async handle({ runtime, channels, caller, id, body, commit }) {
    if ((await getSender(runtime.sql, caller.scope, id)).app_id === null) throw errors.sharedAccess();
    return commit(async ({ sql }) => {
      const [sender] = await sql<[SenderRow]>`update senders set access = ${body.access} where id = ${id} returning *`;
      return toSender(sender, channels);
    });
  },
});

export const senderRoutes = [listSenders, showSender, updateSender, connectOwnSender, disconnectOwnSender];
