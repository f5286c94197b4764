import type { AddressInfo } from "node:net";
import { FloodLimits } from "./bot-api/flood-limits.ts";
import { createServer } from "./server.ts";
import { sandboxBot } from "./world/bots.ts";
import { World } from "./world/world.ts";

const HOST = "127.0.0.1";

export interface SimulatorOptions {
  /** 0 takes any free port. */
  port: number;
  /** Listen on every interface, and answer to this host name and to any IPv4 address too. For a container. */
  publishedAs?: string | undefined;
  /** Where bots and chats outlive a restart. Without it they are kept in memory. */
  dataDir?: string;
  /** Milliseconds since the epoch, for dates, retention and limits. Long polls wait in real time. */
  now?: () => number;
  /**
   * By default, bots and numbers are held to their vendors' rates of sending. `false` lifts that, and `true` also limits
   * how many bots can be new in a minute.
   */
  floodLimits?: boolean;
}

export interface Simulator {
  /** The Bot API root and the chat page, with no slash at the end. */
  url: string;
  /** As it was at the start: a later revocation does not show here. */
  sandboxBot: { token: string; username: string };
  /** Ends long polls and hung requests at once. */
  stop(): Promise<void>;
}

export async function startSimulator(options: SimulatorOptions): Promise<Simulator> {
  const world = new World(options.now ?? Date.now);
  const limits = options.floodLimits === false ? undefined : new FloodLimits(world.now, options.floodLimits === true);
  const server = createServer(world, limits, options.publishedAs);
  const stop = async () => {
    await server.close();
    world.close();
  };
  try {
    // The port comes first: a second start by mistake must fail before it rewrites the running one's journal.
    // No request gets in between, because loading is synchronous.
    await server.listen({ host: options.publishedAs ? "0.0.0.0" : HOST, port: options.port });
    if (options.dataDir !== undefined) world.keepIn(options.dataDir);
    const { token, username } = sandboxBot(world);
    const { port } = server.server.address() as AddressInfo;
    return { url: `http://${HOST}:${port}`, sandboxBot: { token, username }, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
