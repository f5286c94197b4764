import type { Person } from "../inbound.ts";
import { Trouble } from "../socket/inbox.ts";
import { remembering } from "../socket/remembering.ts";
import { textOf } from "../untrusted.ts";
import { isFinal, toFailure } from "./failures.ts";
import { isDirect } from "./ids.ts";
import type { Call } from "./web-api.ts";

interface User {
  name?: string;
  real_name?: string;
  is_bot?: boolean;
  profile?: { display_name?: string; real_name?: string };
}

export type Directory = ReturnType<typeof createDirectory>;

/** Events give only ids. A name that cannot be had just now holds up no message, and comes with a later one. */
export function createDirectory(call: Call, self: { user: string; bot?: string }) {
  function lookUp<T>(method: string, field: string) {
    const known = remembering(async (id) => {
      const answer = await call<Record<string, T>>(method, { [field]: id });
      if (answer.kind !== "ok" && !isFinal(answer)) throw new Trouble(toFailure(answer));
      return answer.kind === "ok" ? answer.result[field] : undefined;
    });
    return { ...known, maybe: (id: string) => known.get(id).catch(() => undefined) };
  }
  const users = lookUp<User>("users.info", "user");
  const channels = lookUp<{ name?: string; is_mpim?: boolean; user?: string }>("conversations.info", "channel");

  async function person(id: string): Promise<Person> {
    const user = await users.maybe(id);
    const displayName =
      textOf(user?.profile?.display_name) ?? textOf(user?.profile?.real_name) ?? textOf(user?.real_name);
    return {
      recipient: id,
      displayName,
      address: { user_id: id, username: textOf(user?.name) },
      isBot: user?.is_bot || undefined,
    };
  }

  return {
    self,
    person,
    channels,
    /** `writer` is who acted there. */
    async place(channel: string, writer: Person): Promise<{ person: Person; author?: Person }> {
      return isDirect(channel)
        ? { person: { ...writer, thread: channel } }
        : { person: await this.group(channel), author: writer };
    },
    async group(channel: string): Promise<Person> {
      const name = textOf((await channels.maybe(channel))?.name);
      return { recipient: channel, displayName: name && `#${name}`, address: {}, isGroup: true };
    },
  };
}
