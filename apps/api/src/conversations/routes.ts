import { recordConsent } from "@switchboard/core/conversations/consent";
import {
  getConversation,
  markTaken,
  readConversationPage,
  replaceMetadata,
  toConversation,
  windowOpenUntil,
} from "@switchboard/core/conversations/conversations";
import { mapPage } from "@switchboard/core/paging/pages";
import { toContact } from "@switchboard/core/people/contacts";
import { readParticipantPage } from "@switchboard/core/people/participants";
import { getSender } from "@switchboard/core/senders/senders";
import { handOver } from "@switchboard/core/turns/hand-over";
import { publish } from "@switchboard/core/webhooks/publish";
import { Capabilities } from "@switchboard/shared/contract/capabilities";
import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import { ChannelName, Contact, Control, Conversation } from "@switchboard/shared/contract/resources";
import type { Right } from "@switchboard/shared/contract/rights";
import { Metadata } from "@switchboard/shared/contract/send";
import { fields, filledText, maybe } from "@switchboard/shared/contract/validate";
import { transact } from "@switchboard/shared/runtime/transaction";
import * as v from "valibot";
import { PageQuery, pageFields, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";

const listConversations = route({
  route: "GET /v1/conversations",
  name: "listConversations",
  needs: ["read", "inbox"],
  summary: "Conversations, newest first",
  query: v.object({
    ...pageFields,
    sender: v.optional(idSchema("snd")),
    contact: v.optional(idSchema("ct")),
    control: v.optional(Control),
    external_id: v.optional(filledText(255)),
  }),
  answer: pageOf(Conversation),
  async handle({ runtime: { sql, clock }, caller: { scope }, query }) {
    return mapPage(await readConversationPage(sql, scope, query), (row) => toConversation(row, clock.now()));
  },
});

const showConversation = route({
  route: "GET /v1/conversations/{id}",
  name: "getConversation",
  needs: ["read", "inbox"],
  summary: "One conversation",
  answer: Conversation,
  handle: async ({ runtime, caller, id }) =>
    toConversation(await getConversation(runtime.sql, caller.scope, id), runtime.clock.now()),
});

const updateConversation = route({
  route: "PATCH /v1/conversations/{id}",
  name: "updateConversation",
  needs: ["send", "staff"],
  alsoNeeds: ({ control, metadata, opted_in }) => [
    ...(control === "agent" ? [["staff" as const]] : []),
    ...(control !== "agent" || metadata != null || opted_in != null ? [["send", "inbox"] as Right[]] : []),
  ],
  summary: "Replace a conversation's metadata, record the contact's consent or opt-out, or hand it to a person or back",
  body: fields({ metadata: maybe(Metadata), opted_in: maybe(v.boolean()), control: maybe(Control) }),
  answer: Conversation,
  handle: ({ runtime, caller: { scope, person }, id, body }) =>
    transact(runtime, async (tx) => {
      const { sql, now } = tx;
      const row = await replaceMetadata(sql, scope, id, body.metadata);
      if (body.opted_in !== undefined) await recordConsent(tx, [row.id], body.opted_in);
      if (body.control) publish(tx, await handOver(tx, row, body.control));
      if (body.control && person) await markTaken(sql, row.id, person.name);
      return toConversation(await getConversation(sql, scope, id), now);
    }),
});

const listParticipants = route({
  route: "GET /v1/conversations/{id}/participants",
  name: "listParticipants",
  needs: ["read", "inbox"],
  summary: "The contacts known to be in a conversation, newest first",
  query: PageQuery,
  answer: pageOf(Contact),
  async handle({ runtime: { sql }, caller, id, query }) {
    return mapPage(await readParticipantPage(sql, await getConversation(sql, caller.scope, id), query), toContact);
  },
});

const getCapabilities = route({
  route: "GET /v1/capabilities",
  name: "getCapabilities",
  needs: ["read", "inbox"],
  summary: "What a conversation's channel can show and do now. Give `conversation` or `channel`",
  query: v.object({ conversation: v.optional(idSchema("conv")), channel: v.optional(ChannelName) }),
  answer: Capabilities,
  async handle({ runtime, channels, caller, query }) {
    const conversation = query.conversation && (await getConversation(runtime.sql, caller.scope, query.conversation));
    const channel = conversation?.channel ?? query.channel;
    if (!channel) throw errors.invalid("conversation", "or `channel` is required");
    if (query.channel && query.channel !== channel)
      throw errors.invalid("channel", "is not that conversation's channel");
    const { traits, abilities } = channels.get(channel);
    const sender = conversation && (await getSender(runtime.sql, caller.scope, conversation.sender_id));
    const until = conversation && windowOpenUntil(conversation, runtime.clock.now());
    return {
      channel,
      window: { open: !traits.windowMs || until !== undefined, until },
      ...abilities(sender?.state, conversation),
    };
  },
});

export const conversationRoutes = [
  listConversations,
  showConversation,
  updateConversation,
  listParticipants,
  getCapabilities,
];
