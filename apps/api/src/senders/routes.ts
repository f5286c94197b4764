import { mapPage } from "@switchboard/core/paging/pages";
import { getSender, readSenderPage, setAccess, toSender } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { Access, Sender } from "@switchboard/shared/contract/resources";
import { fields } from "@switchboard/shared/contract/validate";
import { PageQuery, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { connectOwnSender, disconnectOwnSender } from "./connect.ts";

const listSenders = route({
  route: "GET /v1/senders",
  name: "listSenders",
  summary: "The sandbox senders with this app's join code (test key), or the app's own senders (live key)",
  query: PageQuery,
  answer: pageOf(Sender),
  async handle({ runtime: { sql }, channels, caller: { scope, joinCode }, query }) {
    return mapPage(await readSenderPage(sql, scope, query), (sender) => toSender(sender, channels, joinCode));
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
    return commit(async ({ sql }) => toSender(await setAccess(sql, id, body.access), channels));
  },
});

export const senderRoutes = [listSenders, showSender, updateSender, connectOwnSender, disconnectOwnSender];
