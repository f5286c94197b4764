import { Table } from "../phones/table.ts";
import { postedFile } from "../phones/uploads.ts";
import { CHANNEL, isChannel, type Room, type TeamMessage, VendorError } from "../teams/model.ts";
import type { Place } from "../teams/place.ts";
import { botText, EMOJI, messageShape } from "./shapes.ts";

interface SlackCall {
  place: Place;
  fields: Record<string, string | undefined>;
  /** The simulator's address, as the caller knows it. */
  root: string;
}

interface Block {
  type: string;
  text?: { type: string; text: string };
  elements?: { text: { text: string }; value?: string; url?: string; action_id: string }[];
}

/** An upload is posted a moment after it is complete. */
const SHARE_MS = 150;

const uploadsOf = ({ world, team }: Place) =>
  new Table<{ filename: string; stored?: { id: string; size: number }; share?: { channel: string; ts: string } }>(
    world,
    `${team.id}/uploads`,
  );

export function storeUpload(place: Place, id: string, stored: { id: string; size: number }): void {
  const upload = uploadsOf(place).get(id);
  if (!upload) throw new VendorError("file_not_found", 404);
  uploadsOf(place).set(id, { ...upload, stored });
}

/** Only a post takes a user's id in place of a channel's. */
function roomOf({ place, fields }: SlackCall, takesUser = false): Room {
  const id = fields.channel ?? fields.channel_id ?? "";
  const room = place.rooms.get(id) ?? (takesUser && place.members.get(id) ? place.roomAt(id) : undefined);
  if (!room) throw new VendorError("channel_not_found");
  return room;
}

function messageOf(call: SlackCall, ts = call.fields.ts ?? call.fields.timestamp ?? "") {
  const found = call.place.find(ts);
  if (found?.room.id !== roomOf(call).id) throw new VendorError("message_not_found");
  return found;
}

function threadOf({ place, fields: { thread_ts } }: SlackCall): number | undefined {
  const root = thread_ts ? place.find(thread_ts)?.message : undefined;
  return root?.topic ?? root?.id;
}

function contentOf({ place, fields }: SlackCall, hasMarkup: boolean): Partial<TeamMessage> {
  const blocks: Block[] = JSON.parse(fields.blocks ?? "[]");
  const section = blocks.find(({ type }) => type === "section")?.text;
  const buttons = blocks.flatMap(({ elements = [] }) => elements);
  if (!fields.text && blocks.length === 0) throw new VendorError("no_text");
  const hasTwins = new Set(buttons.map(({ action_id }) => action_id)).size < buttons.length;
  if ((section?.text.length ?? 0) > 3000 || hasTwins || buttons.some(({ text }) => text.text.length > 75))
    throw new VendorError("invalid_blocks");
  const keyboard =
    buttons.length > 0 ? [buttons.map(({ text, value, url }) => ({ label: text.text, data: value, url }))] : undefined;
  return {
    ...botText(place, section?.text ?? fields.text ?? "", section ? section.type === "mrkdwn" : hasMarkup),
    keyboard,
  };
}

/** Newest first for a channel. The cursor is an offset. */
function page(call: SlackCall, room: Room, messages: TeamMessage[]) {
  const { place, fields, root } = call;
  const [offset, limit] = [Number(fields.cursor ?? 0), Number(fields.limit ?? 100)];
  const latest = new Map(place.messages(room).map(({ topic, vendor_id }) => [topic, vendor_id]));
  const shapes = messages.slice(offset, offset + limit).map((message) => ({
    ...messageShape(place, room, message, root),
    ...(latest.has(message.id) && { thread_ts: message.vendor_id, latest_reply: latest.get(message.id) }),
    metadata: fields.include_all_metadata === "true" ? message.kept?.metadata : undefined,
  }));
  return {
    messages: shapes,
    response_metadata: { next_cursor: offset + limit < messages.length ? String(offset + limit) : "" },
  };
}

function react(call: SlackCall, adds: boolean) {
  const { room, message } = messageOf(call);
  const emoji = EMOJI[call.fields.name ?? ""] ?? `:${call.fields.name}:`;
  if (adds === (message.reactions?.bot === emoji)) throw new VendorError(adds ? "already_reacted" : "no_reaction");
  call.place.react(room, message, call.place.bot, adds ? emoji : undefined);
  return {};
}

const isAfter = ({ fields }: SlackCall, { vendor_id }: TeamMessage) => Number(vendor_id) > Number(fields.oldest ?? 0);

export const METHODS: Record<string, (call: SlackCall) => object | Promise<object>> = {
  "auth.test": ({ place: { team, bot } }) => ({
    team: team.name,
    team_id: team.id,
    user: bot.name,
    user_id: bot.id,
    bot_id: `B${bot.id}`,
  }),
  "apps.connections.open": ({ place, root }) => ({
    url: `${root.replace("http", "ws")}/slack/socket/${place.team.id}`,
  }),
  "users.info"({ place, fields }) {
    const member = place.member(fields.user ?? "");
    if (!member) throw new VendorError("user_not_found");
    return {
      user: {
        id: member.id,
        name: member.id.toLowerCase(),
        is_bot: member.is_bot === true,
        profile: { real_name: member.name, display_name: "" },
      },
    };
  },
  "users.conversations": ({ place }) => ({ channels: place.rooms.all().map(({ id }) => ({ id })) }),
  "conversations.info"(call) {
    const room = roomOf(call);
    return {
      channel: isChannel(room)
        ? { id: room.id, name: room.address.slice(CHANNEL.length) }
        : { id: room.id, is_im: true, user: room.address },
    };
  },
  "conversations.open": (call) => ({
    channel: { id: roomOf({ ...call, fields: { channel: call.fields.users } }, true).id },
  }),
  "conversations.history"(call) {
    const room = roomOf(call);
    return page(
      call,
      room,
      call.place
        .messages(room)
        .filter((it) => it.topic === undefined && isAfter(call, it))
        .reverse(),
    );
  },
  "conversations.replies"(call) {
    const { room, message } = messageOf(call);
    return page(call, room, [
      message,
      ...call.place.messages(room).filter((it) => it.topic === message.id && isAfter(call, it)),
    ]);
  },
  "chat.postMessage"(call) {
    const { place, fields } = call;
    const room = roomOf(call, true);
    const kept = { metadata: JSON.parse(fields.metadata ?? "null") ?? undefined };
    const { vendor_id } = place.write(room, place.bot, {
      ...contentOf(call, fields.mrkdwn !== "false"),
      topic: threadOf(call),
      kept,
    });
    return { channel: room.id, ts: vendor_id };
  },
  "chat.update"(call) {
    const { room, message } = messageOf(call);
    if (message.from !== "bot") throw new VendorError("cant_update_message");
    if ((call.fields.text?.length ?? 0) > 4000) throw new VendorError("msg_too_long");
    call.place.edit(room, message, contentOf(call, true));
    return { channel: room.id, ts: message.vendor_id };
  },
  "chat.delete"(call) {
    const { room, message } = messageOf(call);
    call.place.remove(room, message);
    return {};
  },
  "reactions.get"(call) {
    const { room, message } = messageOf(call);
    return { message: messageShape(call.place, room, message, call.root) };
  },
  "reactions.add": (call) => react(call, true),
  "reactions.remove": (call) => react(call, false),
  "assistant.threads.setStatus"(call) {
    call.place.chat(messageOf(call, call.fields.thread_ts).room).showTyping(120_000);
    return {};
  },
  "files.getUploadURLExternal"({ place, fields, root }) {
    const file_id = `F${uploadsOf(place).size + 1}`;
    uploadsOf(place).set(file_id, { filename: fields.filename ?? "" });
    return { file_id, upload_url: `${root}/slack/upload/${place.team.id}/${file_id}` };
  },
  async "files.completeUploadExternal"(call) {
    const { place, fields } = call;
    const [{ id }] = JSON.parse(fields.files ?? "[{}]");
    const [room, upload] = [roomOf(call), uploadsOf(place).get(id)];
    if (!upload?.stored) throw new VendorError("file_not_found");
    const file = await postedFile(place.world, upload.stored, upload.filename);
    setTimeout(() => {
      const { vendor_id } = place.write(room, place.bot, { file, topic: threadOf(call) });
      uploadsOf(place).set(id, { ...upload, share: { channel: room.id, ts: vendor_id } });
    }, SHARE_MS).unref();
    return { files: [{ id }] };
  },
  "files.info"({ place, fields }) {
    const share = uploadsOf(place).get(fields.file ?? "")?.share;
    return { file: { id: fields.file, shares: share ? { private: { [share.channel]: [{ ts: share.ts }] } } : {} } };
  },
};
