import type { APIRole, APIUser } from "discord-api-types/v10";
import type { Person, Topic } from "../inbound.ts";
import { Trouble } from "../socket/inbox.ts";
import { remembering } from "../socket/remembering.ts";
import { listOf, textOf } from "../untrusted.ts";
import { isFinal, toFailure } from "./failures.ts";
import { groupRecipient, snowflake } from "./ids.ts";
import type { Call } from "./rest.ts";

export interface Room {
  id: string;
  type?: number;
  name?: string | null;
  guild_id?: string;
  parent_id?: string | null;
  last_message_id?: string | null;
  recipients?: APIUser[];
}

const [DIRECT, THREADS] = [1, [10, 11, 12]];

function readPerson(user: APIUser | undefined): Person {
  const id = snowflake(user?.id);
  const username = textOf(user?.username);
  return {
    recipient: id,
    displayName: textOf(user?.global_name) ?? username,
    address: { user_id: id, username },
    isBot: user?.bot || undefined,
  };
}

export type Directory = ReturnType<typeof createDirectory>;

/** What a session has been told of channels and roles. One that was resumed has been told nothing, and asks. */
export function createDirectory(call: Call, self: string) {
  function lookUp<T>(routeOf: (id: string) => `/${string}`) {
    return remembering(async (id) => {
      const answer = await call<T>("GET", routeOf(snowflake(id)));
      if (answer.kind !== "ok" && !isFinal(answer)) throw new Trouble(toFailure(answer));
      return answer.kind === "ok" ? answer.result : undefined;
    });
  }
  const rooms = lookUp<Room>((id) => `/channels/${id}`);
  const users = lookUp<APIUser>((id) => `/users/${id}`);
  const roles = lookUp<APIRole[]>((id) => `/guilds/${id}/roles`);

  async function chatOf(channel: string): Promise<{ person: Person; topic?: Topic }> {
    const room = await rooms.get(channel);
    const parent = room?.parent_id && THREADS.includes(room.type ?? 0) ? snowflake(room.parent_id) : undefined;
    const name = textOf((parent ? await rooms.get(parent) : room)?.name);
    const person = {
      recipient: groupRecipient(parent ?? channel),
      displayName: name && `#${name}`,
      address: {},
      isGroup: true,
    };
    return { person, topic: parent ? { id: channel, title: textOf(room?.name), continues: true } : undefined };
  }

  return {
    self,
    rooms,
    roles,
    users,
    /** The server that a channel is in. History, unlike an event, does not say. */
    async guildOf(channel: string): Promise<string | undefined> {
      const room = await rooms.get(channel);
      return room && room.type !== DIRECT ? (room.guild_id ?? "0") : undefined;
    },
    /** Without `user`, a direct chat is with its one person, and a server's channel gets no author. */
    async place(
      channel: string,
      guild: string | undefined,
      user?: APIUser,
    ): Promise<{ person: Person; author?: Person; topic?: Topic } | undefined> {
      if (guild) return { ...(await chatOf(snowflake(channel))), author: user && readPerson(user) };
      const partner = user?.username ? user : (listOf((await rooms.get(channel))?.recipients)[0] ?? user);
      return partner && { person: { ...readPerson(partner), thread: snowflake(channel) } };
    },
  };
}
