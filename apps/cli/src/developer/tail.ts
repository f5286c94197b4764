import { type ConnectionOptions, connect } from "./connection.ts";
import { describeEvent, quote } from "./describe.ts";
import { type FollowOptions, follow } from "./follow.ts";
import type { Action } from "./run.ts";

export const tail: Action<ConnectionOptions & FollowOptions> = async (options, session) => {
  const { terminal } = session;
  const { client } = await connect(options);
  const { app, mode, events } = await follow(client, options, session);
  terminal.note(`Following the ${mode} events of ${quote(app.name)} at ${client.url}. Ctrl-C ends it.`);
  for await (const event of events) {
    terminal.print(event, describeEvent(event));
    await terminal.drained();
  }
  return 0;
};
