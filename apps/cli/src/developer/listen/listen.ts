import { createHmac } from "node:crypto";
import type { SwitchboardEvent } from "@switchboard/client";
import { Agent } from "undici";
import { CommandError } from "../command-error.ts";
import { type ConnectionOptions, connect } from "../connection.ts";
import { describeEvent, quote } from "../describe.ts";
import { type FollowOptions, follow } from "../follow.ts";
import { readAddress, readSecret } from "../input.ts";
import type { Action } from "../run.ts";
import { forward } from "./forward.ts";
import { Lanes } from "./lanes.ts";
import { sendReply } from "./reply.ts";
import { carryTurns } from "./turns.ts";

interface ListenOptions extends ConnectionOptions, FollowOptions {
  forwardTo: string;
  secret?: string;
  turns?: boolean;
}

/** The same in every run with nothing stored, and it tells nothing of the key. */
const secretOf = (key: string) =>
  `whsec_${createHmac("sha256", key).update("switchboard listen").digest("hex").slice(0, 48)}`;

export const listen: Action<ListenOptions> = async (options, session) => {
  const { terminal, signal } = session;
  const url = readAddress(options.forwardTo, "--forward-to");
  const { client, key } = await connect(options);
  const secret = options.secret === undefined ? secretOf(key) : await readSecret(options.secret);
  if (!secret) throw new CommandError("--secret is empty.", "Give the handler's secret, or leave the option out.");

  const { app, mode, events } = await follow(client, options, session);
  const handler = { agent: new Agent(), url, secret, version: app.api_version };
  // The query is left out, since it may hold a token.
  const target = url.origin + url.pathname;
  terminal.print(
    { type: "ready", url: client.url, app: app.id, mode, forward_to: target, secret },
    `Forwarding the ${mode} events of ${quote(app.name)} at ${client.url} to ${target}. Ctrl-C ends it.`,
    `Signing secret: ${secret}`,
  );

  return new Promise((resolve, reject) => {
    let carriesTurns = false;
    function beginTurns() {
      if (carriesTurns) return;
      if (options.conversation)
        throw new CommandError("Turns are claimed for the whole app.", "Leave --conversation out.");
      carriesTurns = true;
      terminal.print({ type: "turns" }, "Messages are now claimed as turns, and posted with `data.turn`.");
      carryTurns(client, handler, session).catch(reject);
    }
    if (options.turns) beginTurns();

    async function deliver(event: SwitchboardEvent) {
      signal.throwIfAborted();
      if (event.type === "message.received" && carriesTurns) return;
      const { status, accepted } = await forward(handler, event, session);
      if (!accepted) return beginTurns();
      if (event.type !== "message.received" || status !== 200) return;
      const about = { event: event.id, conversation: event.conversation.id, message: event.data.message.id };
      await sendReply(client, { ...about, ...accepted }, session);
    }

    const lanes = new Lanes();
    async function pump() {
      for await (const event of events) {
        // An endpoint, too, gets this one only by asking for it.
        if (!options.type && event.type === "conversation.window_closing") continue;
        terminal.print({ type: "event", event }, describeEvent(event));
        await lanes.add(event.conversation?.id ?? "", () => deliver(event).catch(reject));
      }
      return 0;
    }
    pump().then(resolve, reject);
  });
};
