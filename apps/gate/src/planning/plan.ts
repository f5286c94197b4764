import type { Channel, PlanResources } from "@switchboard/channels/channel";
import { contactIn } from "@switchboard/channels/text/links";
import type { RichText, Span } from "@switchboard/channels/text/rich-text";
import type { ConversationFacts } from "@switchboard/core/conversations/facts";
import { isPage } from "@switchboard/core/files/detect";
import type { MessageRow } from "@switchboard/core/messages/messages";
import type { SentContent } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import type { SenderState } from "@switchboard/shared/contract/resources";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { scopeKey } from "@switchboard/shared/postgres/scope";
import type { MessageInput, Parsed, References } from "./references.ts";

export interface PlanContext {
  channel: Channel;
  conversation: ConversationFacts;
  state: SenderState | null;
  references: References;
  parsed: Parsed;
}

/** How the channel will show a send, by its fallback if need be, or why it cannot. */
export function planSend(id: Id<"msg">, send: MessageInput, planContext: PlanContext): Plan | ServiceError {
  const { content, fallback } = send;
  const stray = findStrayId(send, planContext);
  if (stray) return stray;
  const resources = resourcesFor(id, send, planContext);
  const plan = attempt(planContext.channel, content, resources, fallback === "auto");
  if (!(plan instanceof ServiceError) || plan.refusal.type !== "unsupported_content" || typeof fallback !== "object") {
    return plan;
  }
  return planFallback(fallback, plan.message, planContext.channel, resources);
}

/** The fallback of a send that is not a template itself, if that is one. Only a template may go once the window has closed. */
export const templateFallbackOf = ({ content, fallback }: MessageInput) =>
  content.type !== "template" && typeof fallback === "object" && fallback.type === "template" ? fallback : undefined;

/** How the channel will show a send's `templateFallbackOf`. */
export function planPastWindow(id: Id<"msg">, send: MessageInput, planContext: PlanContext): Plan | ServiceError {
  const closed = errors.windowClosed();
  const fallback = templateFallbackOf(send);
  if (!fallback) return closed;
  return (
    findStrayId(send, planContext) ??
    planFallback(fallback, closed.message, planContext.channel, resourcesFor(id, send, planContext))
  );
}

function planFallback(
  fallback: SentContent,
  why: string,
  channel: Channel,
  resources: PlanResources,
): Plan | ServiceError {
  const instead = attempt(channel, fallback, resources, false);
  if (!(instead instanceof ServiceError)) {
    const reason = [why, "Its fallback was sent.", instead.deliveredAs?.reason].filter(Boolean).join(" ");
    return { parts: instead.parts, deliveredAs: { type: fallback.type, reason }, instead: fallback };
  }
  const param = instead.refusal.param?.replace(/^content/, "fallback");
  return new ServiceError({ ...instead.refusal, param, hint: "Give a fallback that this channel can show as it is." });
}

/** Covers a fallback that is not needed too, or a wrong id would show only on the day that it is. */
function findStrayId(send: MessageInput, { conversation, references }: PlanContext): ServiceError | undefined {
  const isElsewhere = (id: Id<"msg">) => references.messages.get(id)?.conversation_id !== conversation.id;
  const isStranger = (id: Id<"ct">) => {
    const contact = references.contacts.get(id);
    return !contact || scopeKey(contact) !== scopeKey(conversation);
  };
  if (send.reply_to && isElsewhere(send.reply_to)) return errors.notFound("message in this conversation", "reply_to");
  for (const field of ["content", "fallback"] as const) {
    const content = send[field];
    if (typeof content !== "object") continue;
    if (content.type === "reaction" && isElsewhere(content.message)) {
      return errors.notFound("message in this conversation", `${field}.message`);
    }
    const stranger = content.type === "buttons" ? (content.for?.findIndex(isStranger) ?? -1) : -1;
    if (stranger >= 0) return errors.notFound("contact", `${field}.for.${stranger}`);
    if (!("file_id" in content)) continue;
    const file = references.files.get(content.file_id);
    if (!file || scopeKey(file) !== scopeKey(conversation)) return errors.notFound("file", `${field}.file_id`);
  }
  return undefined;
}

export function partsOf(message: MessageRow, channel: Channel): Part[] {
  return message.plan ?? plainParts(message.content as SentContent, channel);
}

export function plainParts(content: SentContent, channel: Channel): Part[] {
  return channel.plan(content, NO_RESOURCES, false).parts;
}

function unreachable(): never {
  throw new Error("Plain text refers to nothing");
}
const NO_RESOURCES: PlanResources = {
  id: "msg_",
  markdown: unreachable,
  file: unreachable,
  channelMessageId: unreachable,
  template: unreachable,
};

function attempt(channel: Channel, content: SentContent, resources: PlanResources, auto: boolean): Plan | ServiceError {
  try {
    return channel.plan(content, resources, auto);
  } catch (error) {
    if (error instanceof ServiceError) return error;
    throw error;
  }
}

/** Only a member can be mentioned. A link to anyone else shows as its label. */
function withMentions({ text, spans }: RichText, group: Id<"ct">, { contacts }: References): RichText {
  const resolve = (span: Span): Span => {
    if (span.type !== "link") return span;
    const member = contacts.get(contactIn(span.url) ?? "");
    return member?.groups.includes(group) && !member.kind ? { ...span, mention: member.recipient } : span;
  };
  return { text, spans: spans.map(resolve) };
}

function resourcesFor(
  id: Id<"msg">,
  send: MessageInput,
  { conversation, state, references, parsed }: PlanContext,
): PlanResources {
  return {
    id,
    state,
    quotes: send.reply_to !== undefined,
    template(name, language) {
      const template = references.templates.find(
        (row) => row.sender_id === conversation.sender_id && row.name === name && row.language === language,
      );
      if (template?.status === "approved") return template;
      throw errors.templateNotApproved(template?.status ?? "not one that this sender has in that language");
    },
    markdown(source) {
      const rich = parsed.get(source);
      if (!rich) throw new Error("This markdown was not parsed ahead");
      return conversation.kind ? withMentions(rich, conversation.contact_id, references) : rich;
    },
    file(fileId) {
      const file = references.files.get(fileId);
      if (!file) throw new Error("This file was not read ahead");
      // No app may upload a web page, so none may get round that by having a person send it first.
      if (isPage(file.mime_type)) {
        throw errors.unsupportedContent(
          "content.file_id",
          "A web page or an SVG cannot be sent.",
          "Send a link to it.",
        );
      }
      return file;
    },
    channelMessageId(messageId) {
      const message = references.messages.get(messageId);
      if (message?.channel_message_id) return message.channel_message_id;
      throw errors.invalid("content.message", "is not a message that the contact has", "Wait for its `message.sent`.");
    },
  };
}
