import type { SessionInfo } from "@discordjs/ws";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { APIMessage, APIUser, GatewayDispatchPayload } from "discord-api-types/v10";
import type { Channel, ChannelFailure, Listening } from "../channel.ts";
import { fetchBytes } from "../fetch-bytes.ts";
import { withFileRefusal } from "../file-refusal.ts";
import { type Happening, Trouble } from "../socket/inbox.ts";
import { listen, type Opening } from "../socket/listen.ts";
import { listOf } from "../untrusted.ts";
import { createDirectory, type Room } from "./directory.ts";
import { isFinal, toFailure } from "./failures.ts";
import { openGateway } from "./gateway.ts";
import { channelOf, readHistory } from "./history.ts";
import { compareIds, idAt } from "./ids.ts";
import { fromDispatch, fromMessage, isTap } from "./inbound.ts";
import type { Rest } from "./rest.ts";

/** A server that is in an outage is never listed. */
const LISTING_MS = 30 * SECOND;
/** Acknowledges a tap, and changes nothing. */
const DEFERRED_UPDATE = { type: 6 };
/** A category and the two kinds of forum, which hold no messages. */
const WITHOUT_MESSAGES = [4, 15, 16];

export function createReceiving(rest: Rest): Pick<Channel, "source" | "download"> {
  async function open(
    token: string,
    from: Listening,
    { cursor, inbox, backlog, onClose }: Opening,
    signal: AbortSignal,
  ) {
    const call = rest.as(token, signal);
    const me = await call<APIUser>("GET", "/users/@me");
    if (me.kind !== "ok") throw new Trouble(toFailure(me));
    const directory = createDirectory(call, me.result.id);
    // A resumed session replays all that was missed, but does not list the channels that catching up had left.
    const resumed = cursor.behind ? undefined : (cursor.session as SessionInfo | undefined);
    const known = resumed ? [] : await from.knownChats();
    let unlisted: { guilds: Set<string>; until: number } | undefined;
    let isReplayed = false;

    function note({ t, d }: GatewayDispatchPayload): void {
      if (t === "READY") {
        unlisted = { guilds: new Set(listOf(d.guilds).map(({ id }) => id)), until: Date.now() + LISTING_MS };
        // Not sooner: what is written after a chat's history is read and before the session begins would come neither way.
        // A bot cannot list its direct chats. One that it began is named by its person.
        backlog.add(
          known.flatMap(({ isGroup, replyAddress, recipient }) => (isGroup ? [] : (replyAddress ?? `@${recipient}`))),
        );
      }
      if (t === "CHANNEL_CREATE" || t === "CHANNEL_UPDATE" || t === "THREAD_CREATE" || t === "THREAD_UPDATE")
        directory.rooms.set(d.id, d);
      if (t === "GUILD_ROLE_CREATE" || t === "GUILD_ROLE_UPDATE") directory.roles.forget(d.guild_id);
      if (t !== "GUILD_CREATE") return;
      directory.roles.set(d.id, d.roles);
      const wasAway = unlisted?.guilds.delete(d.id);
      for (const room of [...listOf<Room>(d.channels), ...listOf<Room>(d.threads)]) {
        directory.rooms.set(room.id, { ...room, guild_id: d.id });
        const isQuiet =
          room.last_message_id === null ||
          (room.last_message_id && compareIds(room.last_message_id, idAt(cursor.since)) <= 0);
        if (isQuiet || WITHOUT_MESSAGES.includes(room.type ?? 0)) backlog.finish(room.id);
        else if (wasAway) backlog.add([room.id]);
      }
    }

    function onDispatch(payload: GatewayDispatchPayload, session: SessionInfo | null): void {
      note(payload);
      const { t, d } = payload;
      const acknowledge =
        t === "INTERACTION_CREATE" && isTap(d)
          ? () => call("POST", `/interactions/${d.id}/${d.token}/callback`, { body: DEFERRED_UPDATE })
          : undefined;
      const happening = fromDispatch(directory, payload);
      // Only once it is read is all that came before it stored.
      if (t === "RESUMED")
        happening.read = async () => {
          isReplayed = true;
          return [];
        };
      inbox.add({ ...happening, chats: resumed ? [] : happening.chats, session, acknowledge });
    }
    function onEnd(failure: ChannelFailure, isSessionOver: boolean): void {
      if (isSessionOver) inbox.add({ raw: null, read: async () => [], session: null });
      inbox.end(failure);
    }
    await openGateway(call, token, resumed, { onDispatch, onEnd }, onClose, signal);

    async function missed(chat: string, since: number): Promise<Happening[]> {
      const channel = chat.startsWith("@") ? await channelOf(call, { recipient: chat.slice(1) }) : chat;
      const found = typeof channel === "string" ? await readHistory(call, channel, since, signal) : channel;
      if (!Array.isArray(found)) {
        if (isFinal(found)) return [];
        throw new Trouble(toFailure(found));
      }
      const guild_id = found.length > 0 ? await directory.guildOf(String(channel)) : undefined;
      return found.map((message) => fromMessage(directory, { ...message, guild_id }));
    }
    const isListing = () => !resumed && (!unlisted || (unlisted.guilds.size > 0 && Date.now() < unlisted.until));
    return { missed, isListing, isReplaying: () => Boolean(resumed) && !isReplayed };
  }

  return {
    source: {
      kind: "socket",
      listen: (token, from, signal) => listen((opening) => open(token, from, opening, signal), from.cursor, signal),
    },

    async download(token, reference, signal) {
      const [channel, message, id, given] = reference.split(" ");
      const fetchFrom = async (url = "") =>
        rest.isOwn(token, url)
          ? fetchBytes(url, { dispatcher: rest.agent, signal })
          : { reason: "The file is not on Discord", status: 404 };
      let stream = await fetchFrom(given);
      if ("reason" in stream && stream.status && stream.status < 500) {
        const renewed = await rest.as(token, signal)<APIMessage>("GET", `/channels/${channel}/messages/${message}`);
        if (renewed.kind !== "ok") return withFileRefusal(toFailure(renewed), renewed);
        stream = await fetchFrom(listOf(renewed.result.attachments).find((it) => it.id === id)?.url);
      }
      return "reason" in stream
        ? withFileRefusal({ kind: "unavailable", reason: stream.reason }, stream)
        : { kind: "stream", stream };
    },
  };
}
