import { readTapValue } from "../buttons.ts";
import { familyOf, withFiles } from "../files.ts";
import { ANY_BOT, type Attachment, type Inbound, type InboundMessage, type Person } from "../inbound.ts";
import type { Happening } from "../socket/inbox.ts";
import { amountOf, idOf, listOf, textOf } from "../untrusted.ts";
import type { Directory } from "./directory.ts";
import { loadEmoji } from "./emoji.ts";
import type { SlackFile, SlackMessage } from "./history.ts";
import { messageId, timeOf } from "./ids.ts";

/** The subtypes that somebody wrote. Any other is Slack's own notice. */
const WRITTEN = [undefined, "file_share", "thread_broadcast", "me_message", "bot_message"];
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };
const MAX_NAMED = 20;

interface SlackEvent extends Omit<SlackMessage, "channel"> {
  type?: string;
  channel?: string | { id?: string };
  channel_type?: string;
  event_ts?: string;
  message?: SlackMessage;
  previous_message?: SlackMessage;
  deleted_ts?: string;
  reaction?: string;
  item?: { channel?: string; ts?: string };
}

export interface Envelope {
  type?: string;
  team_id?: string;
  event_id?: string;
  event?: SlackEvent;
  user?: { id?: string };
  channel?: { id?: string };
  container?: { message_ts?: string };
  actions?: { value?: string; action_ts?: string }[];
}

/** A mention comes as two events, and again from history. All have the message's id as their key. */
export function fromMessage(directory: Directory, channel: string, message: SlackMessage, type?: string): Happening {
  const chats = [channel, ...(isReply(message) ? [`${channel}:${message.thread_ts}`] : [])];
  return {
    key: `${channel}:${message.ts}`,
    position: [chats.at(-1) ?? channel, timeOf(message.ts)],
    chats,
    raw: { ...message, channel },
    read: () => readMessage(directory, channel, message, type),
  };
}

export function fromEnvelope(directory: Directory, envelope: Envelope): Happening {
  const { event } = envelope;
  const channel =
    event?.item?.channel ??
    (typeof event?.channel === "string" ? event.channel : (event?.channel ?? envelope.channel)?.id) ??
    "";
  if (
    event &&
    (event.type === "message" || event.type === "app_mention") &&
    WRITTEN.includes(event.subtype) &&
    !(event.type === "app_mention" && event.edited)
  ) {
    return fromMessage(directory, channel, { ...event, channel }, event.channel_type);
  }
  const thread = (event?.message ?? event?.previous_message)?.thread_ts;
  const chats = channel ? [channel, ...(thread ? [`${channel}:${thread}`] : [])] : [];
  return {
    key: envelope.event_id,
    chats,
    raw: envelope,
    read: () => (event ? readEvent(directory, channel, event) : readTap(directory, channel, envelope)),
  };
}

const isReply = ({ thread_ts, ts }: SlackMessage) => thread_ts !== undefined && thread_ts !== ts;

const isOurs = ({ self }: Directory, { user, bot_id }: SlackMessage) =>
  user === self.user || (bot_id !== undefined && bot_id === self.bot);

async function writerOf(directory: Directory, { user, bot_id, username }: SlackMessage): Promise<Person> {
  if (user) return directory.person(idOf(user));
  return { recipient: idOf(bot_id), displayName: textOf(username), address: {}, isBot: true };
}

async function readMessage(
  directory: Directory,
  channel: string,
  message: SlackMessage,
  type?: string,
): Promise<InboundMessage[]> {
  if (isOurs(directory, message) || !WRITTEN.includes(message.subtype)) return [];
  const { user: self } = directory.self;
  const id = messageId(channel, message.ts);
  const place = await directory.place(channel, await writerOf(directory, message));
  const mentionsBot = new RegExp(`<@${self}[|>]`).test(message.text ?? "");
  // A mention in a channel is answered in a thread under it. A chat of a few people is no channel.
  const opensThread =
    mentionsBot &&
    place.author &&
    !isReply(message) &&
    !(type ? type === "mpim" : (await directory.channels.maybe(channel))?.is_mpim);
  const thread = isReply(message) ? messageId(channel, message.thread_ts) : opensThread ? id : undefined;
  const shared = listOf(message.attachments).flatMap(
    ({ fallback, is_share }) => ((is_share || !message.text) && textOf(fallback)) || [],
  );
  const files = listOf(message.files);
  const elsewhere = files.flatMap(({ is_external, url_private, name }) =>
    is_external || !url_private ? `File: ${textOf(name) ?? "unnamed"} ${textOf(url_private) ?? ""}`.trim() : [],
  );
  const text = [await readText(directory, [textOf(message.text) ?? [], shared].flat().join("\n")), ...elsewhere]
    .filter(Boolean)
    .join("\n");
  const common = {
    kind: "message",
    ...place,
    topic: thread ? { id: thread, continues: true } : undefined,
    channelMessageId: id,
    addressees: mentionsBot || message.parent_user_id === self ? [ANY_BOT] : undefined,
  } satisfies Omit<InboundMessage, "content">;
  return withFiles(
    common,
    text,
    files.filter(({ is_external, url_private }) => url_private && !is_external).map(readFile),
  );
}

function readFile({ id, url_private, name, mimetype, size, subtype, duration_ms }: SlackFile): Attachment {
  return {
    type: "attachment",
    as: subtype === "slack_audio" ? "voice" : familyOf(textOf(mimetype)),
    reference: textOf(url_private) ?? "",
    key: idOf(id),
    filename: textOf(name),
    mimeType: textOf(mimetype),
    sizeBytes: amountOf(size),
    durationSeconds: amountOf(Number(duration_ms) / 1000),
  };
}

/** Slack's markup as the person saw it: names for ids, and characters for the names of emoji. */
async function readText(directory: Directory, text: string): Promise<string> {
  const ids = new Set(Array.from(text.matchAll(/<@(\w+)/g), ([, id = ""]) => id));
  const people = await Promise.all([...ids].slice(0, MAX_NAMED).map(directory.person));
  const names = new Map(
    people.map(({ recipient, displayName, address }) => [recipient, displayName ?? address.username]),
  );
  const { characterOf } = await loadEmoji();
  return text
    .replace(
      /```[\s\S]*?```|`[^`\n]+`|<([^<>|]+)(?:\|([^<>]*))?>|(?<!\w):([\w+'-]+(?:::skin-tone-\d)?):/g,
      (found, target?: string, label?: string, emoji?: string) => {
        if (emoji) return characterOf(emoji);
        if (!target) return found.replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_, url, shown) => shown ?? url);
        if (target.startsWith("@")) return `@${names.get(target.slice(1)) ?? label ?? target.slice(1)}`;
        if (target.startsWith("#")) return `#${label || target.slice(1)}`;
        if (target.startsWith("!")) return label ?? `@${target.slice(1)}`;
        return !label ? target : target.endsWith(label) ? label : `${label} (${target})`;
      },
    )
    .replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);
}

async function readEvent(directory: Directory, channel: string, event: SlackEvent): Promise<Inbound[]> {
  const { type = "", subtype, message, previous_message: previous, user } = event;
  if (previous && (subtype === "message_deleted" || message?.subtype === "tombstone")) {
    if (isOurs(directory, previous) || previous.subtype === "tombstone") return [];
    return [
      {
        kind: "unsend",
        ...(await directory.place(channel, await writerOf(directory, previous))),
        of: messageId(channel, event.deleted_ts ?? previous.ts),
      },
    ];
  }
  // A link's preview changes a message too, but sets no `edited`.
  if (subtype === "message_changed" && message?.edited && message.text !== previous?.text) {
    const [first] = await readMessage(directory, channel, message, event.channel_type);
    if (!first) return [];
    const edit = {
      editOf: first.channelMessageId,
      channelMessageId: `${first.channelMessageId}@${idOf(message.edited.ts)}`,
    };
    return [
      {
        ...first,
        ...edit,
        writtenAt: timeOf(message.edited.ts) || undefined,
      },
    ];
  }
  if (type.startsWith("reaction_") && user !== directory.self.user && event.item?.ts) {
    const emoji = [(await loadEmoji()).characterOf(idOf(event.reaction))];
    const [added, removed] = type === "reaction_added" ? [emoji, []] : [[], emoji];
    return [
      {
        kind: "reaction",
        ...(await directory.place(channel, await directory.person(idOf(user)))),
        to: messageId(channel, event.item.ts),
        added,
        removed,
      },
    ];
  }
  if (/^(channel|group)_(name|rename)$/.test(subtype ?? type)) {
    directory.channels.forget(channel);
    return [{ kind: "changed", person: await directory.group(channel) }];
  }
  if (!/^(member_(joined|left)_channel|(channel|group)_left)$/.test(type)) return [];
  const [person, joins] = [await directory.group(channel), type.includes("joined")];
  if (!user || user === directory.self.user) return [{ kind: joins ? "unblocked" : "blocked", person }];
  const member = [await directory.person(idOf(user))];
  return [{ kind: "members", person, joined: joins ? member : [], left: joins ? [] : member }];
}

/** A button that opens a link is reported too, with no value. */
async function readTap(
  directory: Directory,
  channel: string,
  { type, user, container, actions }: Envelope,
): Promise<Inbound[]> {
  const [action] = listOf(actions);
  if (type !== "block_actions" || !action?.value) return [];
  const on = messageId(channel, container?.message_ts);
  const place = await directory.place(channel, await directory.person(idOf(user?.id)));
  return [
    { kind: "tap", ...place, channelMessageId: `${on}!${idOf(action.action_ts)}`, on, ...readTapValue(action.value) },
  ];
}
