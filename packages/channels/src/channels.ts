import type { Config } from "@switchboard/shared/config/config";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import type { Channel } from "./channel.ts";
import { createTelegram } from "./telegram/telegram.ts";

export interface Channels {
  get(name: ChannelName): Channel;
  close(): Promise<void>;
}

/** The one list of channels. */
export function createChannels(config: Config): Channels {
  const channels = new Map<ChannelName, Channel>([
    ["telegram", createTelegram({ apiRoot: config.telegramApiRoot, linkRoot: config.telegramLinkRoot })],
  ]);
  return {
    get(name) {
      const channel = channels.get(name);
      if (!channel) throw new Error(`This release has no ${name} channel`);
      return channel;
    },
    async close() {
      await Promise.all([...channels.values()].map((channel) => channel.close()));
    },
  };
}
