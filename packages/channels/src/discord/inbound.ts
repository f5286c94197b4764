import type {
  APIAttachment,
  APIMessage,
  APIMessageComponentInteraction,
  GatewayDispatchPayload,
  GatewayMessageReactionAddDispatchData,
} from "discord-api-types/v10";
import { readTapValue } from "../buttons.ts";
import { familyOf, withFiles } from "../files.ts";
import { ANY_BOT, type Attachment, type Inbound, type InboundMessage } from "../inbound.ts";
import type { Happening } from "../socket/inbox.ts";
import { amountOf, listOf, maybeIdOf, textOf } from "../untrusted.ts";
import type { Directory } from "./directory.ts";
import { madeAt, snowflake } from "./ids.ts";

/** An ordinary message and a reply. Any other type is Discord's own notice. */
const WRITTEN = [0, 19];
const VOICE_MESSAGE = 1 << 13;
const TAP = 3;

type Message = APIMessage & { guild_id?: string };

export const fromMessage = (directory: Directory, message: Message): Happening => ({
  key: message.id,
  position: [message.channel_id, madeAt(message.id)],
  chats: [message.channel_id],
  raw: message,
  read: () => readMessage(directory, message),
});

export function fromDispatch(directory: Directory, payload: GatewayDispatchPayload): Happening {
  if (payload.t === "MESSAGE_CREATE") return fromMessage(directory, payload.d);
  const { channel_id } = (payload.d ?? {}) as { channel_id?: string };
  // An interaction's token is a secret, and what cannot be read is kept.
  const raw = { ...payload, d: { ...payload.d, token: undefined } };
  return { chats: channel_id ? [channel_id] : [], raw, read: () => readEvent(directory, payload) };
}

async function readMessage(directory: Directory, message: Message): Promise<InboundMessage[]> {
  const { self } = directory;
  const { author, channel_id, guild_id, mention_roles, referenced_message: quoted } = message;
  if (author.id === self || !WRITTEN.includes(message.type ?? 0)) return [];
  const place = await directory.place(channel_id, guild_id, message.webhook_id ? { ...author, bot: true } : author);
  if (!place) return [];
  // People pick the bot's role as often as the bot, since both have its name.
  const roles = guild_id && listOf(mention_roles).length > 0 ? listOf(await directory.roles.get(guild_id)) : [];
  const isForBot =
    listOf(message.mentions).some(({ id }) => id === self) ||
    quoted?.author?.id === self ||
    roles.some(({ id, tags }) => tags?.bot_id === self && mention_roles.includes(id));
  const names = new Map([
    ...listOf(message.mentions).map((it) => [it.id, it.global_name ?? it.username] as const),
    ...roles.map((it) => [it.id, it.name] as const),
  ]);
  const forwarded = listOf(message.message_snapshots).map((it) => it.message);
  const lines = [
    ...[message, ...forwarded].map(({ content }) => textOf(content)),
    ...listOf(message.sticker_items).map(({ name }) => `Sticker: ${name}`),
    message.poll &&
      `Poll: ${message.poll.question.text}${message.poll.answers.map(({ poll_media }) => `\n- ${poll_media.text}`).join("")}`,
    ...(message.content ? [] : listOf(message.embeds).flatMap(({ title, description }) => [title, description])),
  ];
  const text = lines
    .filter(Boolean)
    .join("\n")
    .replace(/<@[!&]?(\d+)>/g, (found, id) => (names.has(id) ? `@${names.get(id)}` : found))
    .replace(/<a?(:\w+:)\d+>/g, "$1");
  const common = {
    kind: "message",
    ...place,
    channelMessageId: snowflake(message.id),
    replyTo: message.type === 19 ? maybeIdOf(message.message_reference?.message_id ?? quoted?.id) : undefined,
    addressees: isForBot ? [ANY_BOT] : undefined,
  } satisfies Omit<InboundMessage, "content">;
  const files = [message, ...forwarded].flatMap(({ attachments }) => listOf(attachments));
  return withFiles(
    common,
    textOf(text) ?? "",
    files.map((file) => readFile(message, file)),
  );
}

function readFile({ channel_id, id: message, flags = 0 as never }: Message, file: APIAttachment): Attachment {
  const mimeType = textOf(file.content_type)?.split(";")[0];
  return {
    type: "attachment",
    as: flags & VOICE_MESSAGE ? "voice" : familyOf(mimeType),
    // The address expires, and the message has a new one then.
    reference: [snowflake(channel_id), message, snowflake(file.id), textOf(file.url)].join(" "),
    key: file.id,
    filename: textOf(file.filename),
    mimeType,
    sizeBytes: amountOf(file.size),
    durationSeconds: amountOf(file.duration_secs),
  };
}

async function readEvent(directory: Directory, { t, d }: GatewayDispatchPayload): Promise<Inbound[]> {
  switch (t) {
    case "MESSAGE_UPDATE": {
      // A link's preview updates a message too, but sets no time.
      const [first] = d.edited_timestamp && d.author ? await readMessage(directory, d) : [];
      const writtenAt = Date.parse(d.edited_timestamp ?? "");
      return first
        ? [
            {
              ...first,
              editOf: first.channelMessageId,
              channelMessageId: `${first.channelMessageId}@${writtenAt}`,
              writtenAt,
            },
          ]
        : [];
    }
    case "MESSAGE_DELETE":
    case "MESSAGE_DELETE_BULK": {
      const place = await directory.place(d.channel_id, d.guild_id);
      return place ? ("ids" in d ? d.ids : [d.id]).map((id) => ({ kind: "unsend", ...place, of: snowflake(id) })) : [];
    }
    case "MESSAGE_REACTION_ADD":
    case "MESSAGE_REACTION_REMOVE": {
      if (d.user_id === directory.self) return [];
      const { member } = d as GatewayMessageReactionAddDispatchData;
      const place = await directory.place(
        d.channel_id,
        d.guild_id,
        member?.user ?? (await directory.users.get(d.user_id)) ?? ({ id: d.user_id } as never),
      );
      const emoji = [d.emoji.id ? `:${textOf(d.emoji.name) ?? "emoji"}:` : (textOf(d.emoji.name) ?? "")];
      const [added, removed] = t === "MESSAGE_REACTION_ADD" ? [emoji, []] : [[], emoji];
      return place ? [{ kind: "reaction", ...place, to: snowflake(d.message_id), added, removed }] : [];
    }
    case "INTERACTION_CREATE": {
      if (!isTap(d)) return [];
      const on = snowflake(d.message.id);
      const place = await directory.place(d.channel?.id ?? d.message.channel_id, d.guild_id, d.member?.user ?? d.user);
      return place
        ? [
            {
              kind: "tap",
              ...place,
              channelMessageId: `${on}!${snowflake(d.id)}`,
              on,
              ...readTapValue(d.data.custom_id),
            },
          ]
        : [];
    }
    default:
      return [];
  }
}

export const isTap = (interaction: { type: number }): interaction is APIMessageComponentInteraction =>
  interaction.type === TAP;
