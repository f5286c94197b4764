import type { Upload } from "../files/store.ts";
import { postedFile } from "../phones/uploads.ts";
import { type Room, type TeamMessage, VendorError } from "../teams/model.ts";
import type { Place } from "../teams/place.ts";
import { gatewayUrl, IDENTIFIES } from "./gateway.ts";
import { channelShape, messageShape, roleShapes, userShape } from "./shapes.ts";

interface Body {
  content?: string;
  nonce?: string;
  enforce_nonce?: boolean;
  recipient_id?: string;
  allowed_mentions?: { parse?: string[]; users?: string[] };
  message_reference?: { message_id: string };
  components?: { components: { label: string; custom_id?: string; url?: string }[] }[];
}

export interface DiscordCall {
  place: Place;
  params: Record<string, string | undefined>;
  query: Record<string, string | undefined>;
  body: Body;
  upload?: Upload;
  /** The simulator's address, as the caller knows it. */
  root: string;
}

const NONCE_SECONDS = 120;
const invalidBody = () => new VendorError(50035, 400, "Invalid Form Body");

/** The room, and for a thread the message that it hangs from. */
function channelOf({ place, params: { channel = "" } }: DiscordCall): { room: Room; root?: TeamMessage } {
  const room = place.rooms.get(channel);
  const thread = place.find(channel);
  if (!room && !thread) throw new VendorError(10003, 404, "Unknown Channel");
  return room ? { room } : { room: thread?.room as Room, root: thread?.message };
}

function messageOf(call: DiscordCall) {
  const [found, { room, root }] = [call.place.find(call.params.message ?? ""), channelOf(call)];
  if (found?.room.id !== room.id || found.message.topic !== root?.id)
    throw new VendorError(10008, 404, "Unknown Message");
  return found;
}

/** Without `allowed_mentions`, every mention pings. */
function contentOf({ place, body }: DiscordCall): Partial<TeamMessage> {
  const { content = "", components = [], allowed_mentions: allowed } = body;
  const buttons = components.flatMap((row) => row.components);
  const isTooMany = components.length > 5 || components.some((row) => row.components.length > 5);
  if (
    content.length > 2000 ||
    isTooMany ||
    buttons.some(({ label, custom_id = "" }) => label.length > 80 || custom_id.length > 100)
  )
    throw invalidBody();
  const named = Array.from(content.matchAll(/<@&?(\d+)>|@(everyone|here)/g), ([, id, all]) => id ?? all ?? "");
  const mentions = named.filter((who) => !allowed || allowed.parse?.length || allowed.users?.includes(who));
  const keyboard = components.map((row) =>
    row.components.map(({ label, custom_id, url }) => ({ label, data: custom_id, url })),
  );
  return {
    ...place.read(content),
    mentions: mentions.length > 0 ? mentions : undefined,
    keyboard: keyboard.length > 0 ? keyboard : undefined,
  };
}

async function createMessage(call: DiscordCall) {
  const { place, body, upload } = call;
  const { room, root } = channelOf(call);
  const { nonce, enforce_nonce, message_reference } = body;
  if (!body.content?.trim() && !upload) throw new VendorError(50006, 400, "Cannot send an empty message");
  if ((nonce?.length ?? 0) > 25) throw invalidBody();
  if ((upload?.size ?? 0) > 10 * 2 ** 20) throw new VendorError(40005, 413, "Request entity too large");
  const file = upload && (await postedFile(place.world, upload, upload.filename ?? "file"));
  const isSame = ({ kept, date }: TeamMessage) =>
    kept?.nonce === nonce && date > place.world.unixTime() - NONCE_SECONDS;
  const first = nonce && enforce_nonce ? place.messages(room).findLast(isSame) : undefined;
  const reply_to = place.find(message_reference?.message_id ?? "")?.message.id;
  return messageShape(
    place,
    room,
    first ?? place.write(room, place.bot, { ...contentOf(call), file, reply_to, topic: root?.id, kept: { nonce } }),
    call.root,
  );
}

function react(call: DiscordCall, adds: boolean): void {
  const { room, message } = messageOf(call);
  const { emoji = "" } = call.params;
  if (!/\p{Extended_Pictographic}/u.test(emoji)) throw new VendorError(10014, 400, "Unknown Emoji");
  if (adds || message.reactions?.bot === emoji)
    call.place.react(room, message, call.place.bot, adds ? emoji : undefined);
}

function userOf({ place }: DiscordCall, id = "") {
  const member = place.member(id);
  if (!member) throw new VendorError(10013, 404, "Unknown User");
  return member;
}

const MESSAGE = "/channels/:channel/messages/:message";

/** By the name that faults and the call record use. One that gives nothing answers 204. */
export const DISCORD_ENDPOINTS: Record<string, [verb: string, path: string, run: (call: DiscordCall) => unknown]> = {
  me: ["GET", "/users/@me", ({ place }) => userShape(place.bot)],
  user: ["GET", "/users/:user", (call) => userShape(userOf(call, call.params.user))],
  application: [
    "GET",
    "/applications/@me",
    ({ place }) => ({ id: place.bot.id, flags: place.team.missing.includes("MESSAGE_CONTENT") ? 0 : 1 << 19 }),
  ],
  gateway: [
    "GET",
    "/gateway/bot",
    ({ place, root }) => ({
      url: gatewayUrl(root),
      shards: 1,
      session_start_limit: {
        total: IDENTIFIES,
        remaining: place.team.identifies_left ?? IDENTIFIES,
        reset_after: 3_600_000,
        max_concurrency: 1,
      },
    }),
  ],
  roles: ["GET", "/guilds/:guild/roles", ({ place }) => roleShapes(place)],
  open_dm: [
    "POST",
    "/users/@me/channels",
    (call) => channelShape(call.place, call.place.roomAt(userOf(call, call.body.recipient_id).id)),
  ],
  channel: [
    "GET",
    "/channels/:channel",
    (call) => channelShape(call.place, channelOf(call).room, channelOf(call).root),
  ],
  history: [
    "GET",
    "/channels/:channel/messages",
    (call) => {
      const { room, root } = channelOf(call);
      const later = call.place
        .messages(room)
        .filter(({ topic, vendor_id }) => topic === root?.id && BigInt(vendor_id) > BigInt(call.query.after ?? 0));
      return later
        .slice(0, Number(call.query.limit ?? 50))
        .reverse()
        .map((message) => messageShape(call.place, room, message, call.root));
    },
  ],
  create_message: ["POST", "/channels/:channel/messages", createMessage],
  message: [
    "GET",
    MESSAGE,
    (call) => messageShape(call.place, messageOf(call).room, messageOf(call).message, call.root),
  ],
  edit_message: [
    "PATCH",
    MESSAGE,
    (call) => {
      const { room, message } = messageOf(call);
      return messageShape(call.place, room, call.place.edit(room, message, contentOf(call)), call.root);
    },
  ],
  delete_message: ["DELETE", MESSAGE, (call) => call.place.remove(messageOf(call).room, messageOf(call).message)],
  add_reaction: ["PUT", `${MESSAGE}/reactions/:emoji/@me`, (call) => react(call, true)],
  remove_reaction: ["DELETE", `${MESSAGE}/reactions/:emoji/@me`, (call) => react(call, false)],
  typing: ["POST", "/channels/:channel/typing", (call) => call.place.chat(channelOf(call).room).showTyping(10_000)],
  interaction: ["POST", "/interactions/:id/:token/callback", () => undefined],
};
