import { readMarkup, styled } from "../teams/markup.ts";
import { CHANNEL, type Happened, isChannel, type Member, type Room, type TeamMessage } from "../teams/model.ts";
import type { Dialect, Place } from "../teams/place.ts";

const EPOCH = 1_420_070_400_000;
let lastId = 0n;

export function newSnowflake(now: number): string {
  const fromTime = BigInt(now - EPOCH) << 22n;
  lastId = fromTime > lastId ? fromTime : lastId + 1n;
  return String(lastId);
}

export const DIALECT: Dialect = {
  newMessageId: newSnowflake,
  newRoomId: (_, now) => newSnowflake(now),
  // The bot's role has the bot's id here.
  mention: (id) => `<@${id}>`,
  typed: (text) => text,
  shown: (raw, nameOf) =>
    readMarkup(raw, [
      [/\\([^\w\s]|_)/, ([, sign = ""]) => ({ text: sign, isLiteral: true })],
      styled(/```(?:[\w+#-]*\n)?(.+?)\n?```/s, "pre", true),
      styled(/`` ?(.+?) ?``/, "code", true),
      styled(/`([^`]+)`/, "code", true),
      [/<@&?(\d+)>/, ([, id = ""]) => ({ text: `@${nameOf(id)}`, isLiteral: true })],
      [
        /\[((?:\\.|[^\]\\])+)\]\(<?([^\s<>]+?)>?\)/,
        ([, text = "", url]) => ({ text, entity: { type: "text_link", url } }),
      ],
      [/https?:\/\/[^\s<]+/, ([text]) => ({ text, isLiteral: true })],
      styled(/\*\*((?:\\.|[^\\])+?)\*\*(?!\*)/, "bold"),
      styled(/__((?:\\.|[^\\])+?)__/, "underline"),
      styled(/\*((?:\*\*|\\.|[^\\*])+?)\*(?!\*)/, "italic"),
      styled(/~~((?:\\.|[^\\])+?)~~/, "strikethrough"),
      styled(/\|\|((?:\\.|[^\\])+?)\|\|/, "spoiler"),
      styled(/^> (.+)/m, "blockquote"),
      styled(/^#{1,3} (.+)/m, "bold"),
    ]),
};

export const userShape = ({ id, name, is_bot }: Member) => ({
  id,
  username: is_bot ? name : `user${id}`,
  global_name: name,
  bot: is_bot,
});

/** A thread is a channel, with the id of the message that it hangs from. */
const channelIdOf = (place: Place, room: Room, { topic }: TeamMessage) =>
  place.chat(room).message(topic)?.vendor_id ?? room.id;

export function channelShape(place: Place, room: Room, root?: TeamMessage) {
  const last_message_id = place.messages(room).findLast(({ topic }) => topic === root?.id)?.vendor_id ?? null;
  const guild_id = place.team.id;
  if (root)
    return { id: root.vendor_id, type: 11, guild_id, parent_id: room.id, name: `Thread ${root.id}`, last_message_id };
  if (isChannel(room))
    return { id: room.id, type: 0, guild_id, name: room.address.slice(CHANNEL.length), last_message_id };
  return { id: room.id, type: 1, recipients: [userShape(place.member(room.address) as Member)], last_message_id };
}

export const roleShapes = ({ bot }: Place) => [{ id: bot.id, name: bot.name, tags: { bot_id: bot.id } }];

export function guildShape(place: Place) {
  const channels = place.rooms.all().filter(isChannel);
  const threads = channels.flatMap((room) => {
    const roots = new Set(place.messages(room).map(({ topic }) => topic));
    return place
      .messages(room)
      .filter(({ id }) => roots.has(id))
      .map((root) => channelShape(place, room, root));
  });
  return {
    id: place.team.id,
    name: place.team.name,
    roles: roleShapes(place),
    channels: channels.map((room) => channelShape(place, room)),
    threads,
  };
}

/** As history has it, with no server and no nonce. */
export function messageShape(place: Place, room: Room, message: TeamMessage, root: string): Record<string, unknown> {
  const { raw = "", file, editDate, reactions } = message;
  const quoted = place.chat(room).message(message.reply_to) as TeamMessage | undefined;
  const named = (pattern: RegExp) => Array.from(raw.matchAll(pattern), ([, id = ""]) => id);
  return {
    id: message.vendor_id,
    type: quoted ? 19 : 0,
    channel_id: channelIdOf(place, room, message),
    author: userShape(message.writer),
    content: raw,
    edited_timestamp: editDate ? new Date(editDate * 1000).toISOString() : null,
    mentions: named(/<@(\d+)>/g)
      .flatMap((id) => place.member(id) ?? [])
      .map(userShape),
    mention_roles: named(/<@&(\d+)>/g),
    flags: file?.kind === "voice" ? 1 << 13 : 0,
    attachments: file
      ? [
          {
            id: message.vendor_id,
            filename: file.filename ?? file.kind,
            content_type: file.mime_type,
            size: file.size,
            url: `${root}/files/${file.id}`,
          },
        ]
      : [],
    reactions: reactions?.bot ? [{ me: true, count: 1, emoji: { id: null, name: reactions.bot } }] : undefined,
    message_reference: quoted && { message_id: quoted.vendor_id },
    referenced_message: quoted && { id: quoted.vendor_id, author: userShape(quoted.writer) },
  };
}

export function dispatchOf(place: Place, happened: Happened, root: string): [t: string, d: object] {
  const { room, message, by } = happened;
  const shape = messageShape(place, room, message, root);
  const where = { channel_id: shape.channel_id, guild_id: isChannel(room) ? place.team.id : undefined };
  const who = isChannel(room) ? { member: { user: userShape(by) } } : { user: userShape(by) };
  switch (happened.kind) {
    case "written":
      return ["MESSAGE_CREATE", { ...shape, ...where, nonce: message.kept?.nonce }];
    case "edited":
      return ["MESSAGE_UPDATE", { ...shape, ...where }];
    case "deleted":
      return ["MESSAGE_DELETE", { id: shape.id, ...where }];
    case "tapped": {
      const data = { component_type: 2, custom_id: happened.value };
      return [
        "INTERACTION_CREATE",
        { id: newSnowflake(place.world.now()), type: 3, token: place.team.id, ...where, ...who, message: shape, data },
      ];
    }
    default:
      return [
        happened.kind === "reacted" ? "MESSAGE_REACTION_ADD" : "MESSAGE_REACTION_REMOVE",
        { ...where, user_id: by.id, message_id: shape.id, emoji: { id: null, name: happened.emoji } },
      ];
  }
}
