import type { Channel, Materials } from "@switchboard/channels/channel";
import type { SentContent } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import type { SenderState } from "@switchboard/shared/contract/resources";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { isPage } from "@switchboard/shared/files/detect";
import type { MessageRow } from "@switchboard/shared/store/messages";
import { scopeKey } from "@switchboard/shared/store/scope";
import type { Route } from "../route.ts";
import type { Parsed, References, Wording } from "./prepare.ts";

export interface Setting {
  channel: Channel;
  route: Route;
  state: SenderState | null;
  references: References;
  parsed: Parsed;
}

/** How the channel will show a send, by its fallback if need be, or why it cannot. */
export function planSend(id: Id<"msg">, send: Wording, setting: Setting): Plan | ServiceError {
  const { content, fallback } = send;
  const stray = findStrayId(send, setting);
  if (stray) return stray;
  const materials = materialsFor(id, send, setting);
  const plan = attempt(setting.channel, content, materials, fallback === "auto");
  if (!(plan instanceof ServiceError) || plan.refusal.type !== "unsupported_content" || typeof fallback !== "object") {
    return plan;
  }
  return planFallback(fallback, plan.message, setting.channel, materials);
}

/** The fallback of a send that is not a template itself, if that is one. Only a template may go once the window has closed. */
export const templateFallbackOf = ({ content, fallback }: Wording) =>
  content.type !== "template" && typeof fallback === "object" && fallback.type === "template" ? fallback : undefined;

/** How the channel will show a send's `templateFallbackOf`. */
export function planPastWindow(id: Id<"msg">, send: Wording, setting: Setting): Plan | ServiceError {
  const closed = errors.windowClosed();
  const fallback = templateFallbackOf(send);
  if (!fallback) return closed;
  return (
    findStrayId(send, setting) ??
    planFallback(fallback, closed.message, setting.channel, materialsFor(id, send, setting))
  );
}

function planFallback(fallback: SentContent, why: string, channel: Channel, materials: Materials): Plan | ServiceError {
  const instead = attempt(channel, fallback, materials, false);
  if (!(instead instanceof ServiceError)) {
    const reason = [why, "Its fallback was sent.", instead.deliveredAs?.reason].filter(Boolean).join(" ");
    return { parts: instead.parts, deliveredAs: { type: fallback.type, reason }, instead: fallback };
  }
  const param = instead.refusal.param?.replace(/^content/, "fallback");
  return new ServiceError({ ...instead.refusal, param, hint: "Give a fallback that this channel can show as it is." });
}

/** Covers a fallback that is not needed too, or a wrong id would show only on the day that it is. */
function findStrayId(send: Wording, { route, references }: Setting): ServiceError | undefined {
  const isElsewhere = (id: Id<"msg">) => references.messages.get(id)?.conversation_id !== route.id;
  if (send.reply_to && isElsewhere(send.reply_to)) return errors.notFound("message in this conversation", "reply_to");
  for (const field of ["content", "fallback"] as const) {
    const content = send[field];
    if (typeof content !== "object") continue;
    if (content.type === "reaction" && isElsewhere(content.message)) {
      return errors.notFound("message in this conversation", `${field}.message`);
    }
    if (!("file_id" in content)) continue;
    const file = references.files.get(content.file_id);
    if (!file || scopeKey(file) !== scopeKey(route)) return errors.notFound("file", `${field}.file_id`);
  }
  return undefined;
}

/** The columns that keep a plan. Plain text in one piece, the usual send, is planned again rather than stored twice. */
export function planColumns(content: SentContent, { parts, deliveredAs }: Plan) {
  const isPlain = content.type === "text" && content.format !== "markdown" && !deliveredAs;
  return { plan: isPlain ? undefined : parts, delivered_as: deliveredAs };
}

export function partsOf(message: MessageRow, channel: Channel): Part[] {
  return message.plan ?? plainParts(message.content as SentContent, channel);
}

export function plainParts(content: SentContent, channel: Channel): Part[] {
  return channel.plan(content, NO_MATERIALS, false).parts;
}

function unreachable(): never {
  throw new Error("Plain text refers to nothing");
}
const NO_MATERIALS: Materials = {
  id: "msg_",
  markdown: unreachable,
  file: unreachable,
  channelMessageId: unreachable,
  template: unreachable,
};

function attempt(channel: Channel, content: SentContent, materials: Materials, auto: boolean): Plan | ServiceError {
  try {
    return channel.plan(content, materials, auto);
  } catch (error) {
    if (error instanceof ServiceError) return error;
    throw error;
  }
}

function materialsFor(id: Id<"msg">, send: Wording, { route, state, references, parsed }: Setting): Materials {
  return {
    id,
    state,
    quotes: send.reply_to !== undefined,
    template(name, language) {
      const template = references.templates.find(
        (row) => row.sender_id === route.sender_id && row.name === name && row.language === language,
      );
      if (template?.status === "approved") return template;
      throw errors.templateNotApproved(template?.status ?? "not one that this sender has in that language");
    },
    markdown(source) {
      const rich = parsed.get(source);
      if (!rich) throw new Error("This markdown was not parsed ahead");
      return rich;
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
