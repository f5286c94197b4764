import { groupBy } from "@switchboard/shared/util/collections";
import { findMentions } from "../text/entities.ts";
import type { Chat, ChatFile, ChatMessage, Tap } from "../world/model.ts";

/** A message as scripts see it. `host` is the one they asked, for the address of its file. */
export function messageView(message: ChatMessage, host: string) {
  const { id, from, date, text, entities, reply_to, album, file, card, keyboard, editDate } = message;
  return {
    id,
    from,
    date,
    text,
    entities,
    reply_to,
    author: message.author,
    topic: message.topic,
    notice: message.notice,
    unheard: message.unheard,
    pings: pingsOf(message),
    album,
    file: file && fileView(file, host),
    ...card,
    buttons: keyboard?.flat(),
    edited: editDate === undefined ? undefined : true,
  };
}

/** Whom a bot's message would notify in a group. */
function pingsOf(message: ChatMessage): string[] | undefined {
  if (message.from !== "bot") return undefined;
  const named = findMentions(message).map(({ offset, length }) => message.text?.slice(offset, offset + length) ?? "");
  const pings = [
    ...named,
    ...(message.entities ?? []).flatMap((it) => (it.type === "text_mention" ? String(it.user.id) : [])),
  ];
  return pings.length > 0 ? pings : undefined;
}

export const topicsOf = (messages: ChatMessage[]) =>
  messages.flatMap(({ id, notice }) => {
    const created = notice?.forum_topic_created as { name: string } | undefined;
    return created ? { id, title: created.name } : [];
  });

/** Adds what has happened to the messages, and the layout of their buttons. */
export function detailedViews(chat: Chat | undefined, messages: ChatMessage[], host: string) {
  const tapsByMessage = groupBy(chat?.taps.values() ?? [], (tap) => tap.messageId);
  return messages.map((message) => ({
    ...messageView(message, host),
    button_rows: message.keyboard?.map((row) => row.length),
    reactions: message.reactions?.person || message.reactions?.bot ? message.reactions : undefined,
    taps: tapsByMessage.get(message.id)?.map(tapView),
  }));
}

export function tapView({ id, messageId, data, answer }: Tap) {
  return { id, message: messageId, data, answered: answer !== undefined, answer: answer?.text };
}

export function chatState(
  chat: (Pick<Chat, "activity" | "revision"> & { blocked?: boolean }) | undefined,
  now: number,
) {
  const current = chat?.activity.current;
  const action = current && now < current.untilMs ? current.action : undefined;
  const written = chat?.activity.draft;
  const draft = written && now < written.untilMs ? written : undefined;
  return {
    blocked: chat?.blocked ?? false,
    typing: action !== undefined,
    action,
    draft: draft && { id: draft.id, text: draft.text, entities: draft.entities },
    chat_actions: chat?.activity.count ?? 0,
    version: `${chat?.revision ?? 0}${action === undefined ? "" : "t"}${draft ? "d" : ""}`,
  };
}

function fileView({ id, kind, mime_type, filename, size }: ChatFile, host: string) {
  return { kind, mime_type, filename, size, url: `http://${host}/files/${id}` };
}
