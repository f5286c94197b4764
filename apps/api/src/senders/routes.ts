import { VENDORS } from "@switchboard/channels/channels";
import { mapPage } from "@switchboard/core/paging/pages";
import { changeSender, getSender, readSenderPage, toSender } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { Access, Groups, Sender } from "@switchboard/shared/contract/resources";
import { fields, filledText, maybe } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { PageQuery, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { connectOwnSender, disconnectOwnSender } from "./connect.ts";

const listSenders = route({
  route: "GET /v1/senders",
  name: "listSenders",
  needs: ["read"],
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
  needs: ["read", "inbox"],
  summary: "One sender",
  answer: Sender,
  async handle({ runtime, channels, caller, id }) {
    return toSender(await getSender(runtime.sql, caller.scope, id), channels, caller.joinCode);
  },
});

const WakeWord = v.pipe(filledText(64), v.trim());

const updateSender = route({
  route: "PATCH /v1/senders/{id}",
  name: "updateSender",
  needs: ["manage"],
  summary: "Choose who reaches the agent through a dedicated sender, and what it hears in groups",
  body: fields({
    access: maybe(Access),
    groups: maybe(Groups),
    wake_words: maybe(v.pipe(v.array(WakeWord), v.maxLength(20))),
  }),
  answer: Sender,
  async handle({ runtime, channels, caller, id, body, commit }) {
    const { app_id, channel } = await getSender(runtime.sql, caller.scope, id);
    if (app_id === null) throw errors.sharedAccess();
    const { groups, label } = VENDORS[channel];
    if (!groups && (body.groups ?? "off") !== "off") {
      throw errors.invalid("groups", `must be off: ${label}'s groups are not supported`);
    }
    return commit(async ({ sql }) => toSender(await changeSender(sql, id, body), channels));
  },
});

export const senderRoutes = [listSenders, showSender, updateSender, connectOwnSender, disconnectOwnSender];
