import { randomBytes } from "node:crypto";
import { readMarkup, styled } from "../teams/markup.ts";
import { type Happened, isChannel, type Room, type TeamMessage } from "../teams/model.ts";
import type { Dialect, Place } from "../teams/place.ts";

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">" };
const plain = (raw: string) => raw.replace(/&(amp|lt|gt);/g, (_, name) => ENTITIES[name] ?? "");
const between = (mark: string) =>
  new RegExp(`(?<![\\p{L}\\p{N}])[${mark}](?=\\S)([^\\n${mark}]*[^\\s${mark}])[${mark}](?![\\p{L}\\p{N}])`, "u");

/** The few that the simulator knows by name. */
export const EMOJI: Record<string, string> = {
  "+1": "👍",
  heart: "❤️",
  joy: "😂",
  open_mouth: "😮",
  cry: "😢",
  pray: "🙏",
  tada: "🎉",
  fire: "🔥",
  eyes: "👀",
};
const emojiName = (emoji: string) =>
  Object.keys(EMOJI).find((name) => EMOJI[name] === emoji) ?? emoji.replaceAll(":", "");

let lastMicros = 0;

export const DIALECT: Dialect = {
  newMessageId(now) {
    lastMicros = Math.max(lastMicros + 1, now * 1000);
    return String(lastMicros).replace(/\d{6}$/, ".$&");
  },
  newRoomId: (isChannel) => (isChannel ? "C" : "D") + randomId(),
  mention: (id) => `<@${id.replace("&", "")}>`,
  typed: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
  shown: (raw, nameOf) =>
    readMarkup(raw, [
      [/```(.+?)```/s, ([, code = ""]) => ({ text: plain(code), isLiteral: true, entity: { type: "pre" } })],
      [/`([^`\n]+)`/, ([, code = ""]) => ({ text: plain(code), isLiteral: true, entity: { type: "code" } })],
      [/<([@!])(\w+)>/, ([, sign, id = ""]) => ({ text: `@${sign === "@" ? nameOf(id) : id}`, isLiteral: true })],
      [
        /<([^<>|]+)\|([^<>]+)>/,
        ([, url = "", label = ""]) => ({
          text: plain(label),
          isLiteral: true,
          entity: { type: "text_link", url: plain(url) },
        }),
      ],
      [/&(amp|lt|gt);/, ([entity]) => ({ text: plain(entity), isLiteral: true })],
      styled(between("*"), "bold"),
      styled(between("_"), "italic"),
      styled(between("~"), "strikethrough"),
      styled(/^> (.+)/m, "blockquote"),
    ]),
};

export const randomId = () => randomBytes(5).toString("hex").toUpperCase();

/** A bot's text. Even with markup off, what stands between `<` and `>` pings. */
export function botText(place: Place, raw: string, hasMarkup: boolean): Partial<TeamMessage> {
  const mentions = Array.from(raw.matchAll(/<[@!](\w+)/g), ([, who = ""]) => who);
  return {
    ...(hasMarkup ? place.read(raw) : { raw, text: plain(raw), entities: undefined }),
    mentions: mentions.length > 0 ? mentions : undefined,
  };
}

export function messageShape(place: Place, room: Room, message: TeamMessage, root: string) {
  const { writer, vendor_id: ts, raw = "", topic, file, editDate, reactions } = message;
  const parent = place.chat(room).message(topic) as TeamMessage | undefined;
  return {
    type: "message",
    subtype: file && "file_share",
    user: writer.id,
    bot_id: writer.is_bot ? `B${writer.id}` : undefined,
    text: raw,
    ts,
    thread_ts: parent?.vendor_id,
    parent_user_id: parent?.writer.id,
    edited: editDate && { user: writer.id, ts: editDate.toFixed(6) },
    files: file && [
      {
        id: file.id,
        name: file.filename ?? file.kind,
        mimetype: file.mime_type,
        size: file.size,
        subtype: file.kind === "voice" ? "slack_audio" : undefined,
        url_private: `${root}/slack/files/${file.id}`,
      },
    ],
    reactions: reactions?.bot ? [{ name: emojiName(reactions.bot), users: [place.bot.id], count: 1 }] : undefined,
  };
}

/** The payloads that tell of something. A mention has two. */
export function payloadsOf(place: Place, happened: Happened, root: string): object[] {
  const { room, message, by } = happened;
  const [team_id, channel] = [place.team.id, room.id];
  const event_ts = DIALECT.newMessageId(place.world.now());
  const wrap = (event: object) => ({
    type: "event_callback",
    team_id,
    event_id: `Ev${randomId()}`,
    event: { channel, event_ts, ...event },
  });
  const shape = messageShape(place, room, message, root);
  const change = { type: "message", channel_type: isChannel(room) ? "channel" : "im" };
  switch (happened.kind) {
    case "written": {
      const isMention = isChannel(room) && shape.text.includes(`<@${place.bot.id}>`);
      return [...(isMention ? [wrap({ ...shape, type: "app_mention" })] : []), wrap({ ...shape, ...change })];
    }
    case "edited":
      return [
        wrap({
          ...change,
          subtype: "message_changed",
          ts: event_ts,
          message: shape,
          previous_message: messageShape(place, room, happened.before, root),
        }),
      ];
    case "deleted":
      return [
        wrap({ ...change, subtype: "message_deleted", ts: event_ts, deleted_ts: shape.ts, previous_message: shape }),
      ];
    case "tapped":
      return [
        {
          type: "block_actions",
          user: { id: by.id },
          channel: { id: channel },
          container: { message_ts: shape.ts },
          message: shape,
          actions: [{ type: "button", value: happened.value, action_ts: event_ts }],
        },
      ];
    default: {
      const type = happened.kind === "reacted" ? "reaction_added" : "reaction_removed";
      return [
        wrap({
          type,
          channel: undefined,
          user: by.id,
          reaction: emojiName(happened.emoji),
          item: { type: "message", channel, ts: shape.ts },
        }),
      ];
    }
  }
}
