import type { Switchboard, SwitchboardEvent } from "@switchboard/client";
import { CommandError } from "./command-error.ts";
import { readTypes } from "./input.ts";
import type { Session } from "./run.ts";

export interface FollowOptions {
  after?: string;
  type?: string[];
  conversation?: string;
}

/** Opens the events that the options pick. Once this resolves, none is missed. */
export async function follow(client: Switchboard, options: FollowOptions, { terminal, signal }: Session) {
  const { after, conversation } = options;
  const type = readTypes(options.type);
  if (after !== undefined && after !== "start" && !after.startsWith("evt_")) {
    throw new CommandError("--after is not an event's id.", "Give an id that begins with evt_, or `start`.");
  }
  // The stream would try a wrong address for ever, and a wrong conversation would only be silent.
  const { app, livemode } = await client.app.get();
  if (conversation !== undefined) {
    if (!conversation.startsWith("conv_")) {
      throw new CommandError("--conversation is not a conversation's id.", "Give an id that begins with conv_.");
    }
    await client.conversations.get(conversation);
  }

  async function open(cursor?: string) {
    const onReconnect = ({ error, delayMs }: { error: Error; delayMs: number }) =>
      terminal.note(`${error.message} Reconnecting in ${Math.ceil(delayMs / 1000)} s.`);
    const stream = client.stream({ after: cursor, type, signal, onReconnect });
    await stream.ready;
    return stream;
  }

  // A stream starts after an event, so the first one is read apart. An empty log is covered by the open stream.
  let stream = await open(after === "start" ? undefined : after);
  const oldest = after === "start" ? (await client.events.list({ type, limit: 1 })).data : [];
  if (oldest[0]) {
    stream.close();
    stream = await open(oldest[0].id);
  }

  async function* events(): AsyncGenerator<SwitchboardEvent> {
    for (const source of [oldest, stream]) {
      for await (const event of source) if (!conversation || event.conversation?.id === conversation) yield event;
    }
  }
  return { app, mode: livemode ? "live" : "test", events: events() };
}
