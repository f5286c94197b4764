import type { Settings } from "@switchboard/shared/config/config";
import { errors } from "@switchboard/shared/contract/errors";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import type { Channel } from "./channel.ts";
import { createTelegram } from "./telegram/telegram.ts";

export interface Channels {
  /** Throws `not_implemented` for a channel that this service does not have. */
  get(name: ChannelName): Channel;
  close(): Promise<void>;
}

/** The one list of channels. */
export function createChannels(config: Settings): Channels {
  const channels = new Map<ChannelName, Channel>([
    ["telegram", createTelegram({ apiRoot: config.telegramApiRoot, linkRoot: config.telegramLinkRoot })],
  ]);
  return {
    get(name) {
      const channel = channels.get(name);
      if (!channel) throw errors.channelMissing(name);
      return channel;
    },
    async close() {
      await Promise.all([...channels.values()].map((channel) => channel.close()));
    },
  };
}
