import type { Settings } from "@switchboard/shared/config/config";
import { errors } from "@switchboard/shared/contract/errors";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import type { Channel } from "./channel.ts";
import { createIMessage } from "./imessage/imessage.ts";
import { createTelegram } from "./telegram/telegram.ts";
import { createWhatsApp } from "./whatsapp/whatsapp.ts";

export interface Channels {
  /** Throws `not_implemented` for a channel that this service does not have. */
  get(name: ChannelName): Channel;
  names: ChannelName[];
  close(): Promise<void>;
}

/** The one list of channels. */
export function createChannels(config: Settings): Channels {
  const channels = new Map<ChannelName, Channel>([
    ["telegram", createTelegram({ apiRoot: config.telegramApiRoot, linkRoot: config.telegramLinkRoot })],
    ["imessage", createIMessage()],
  ]);
  if (config.whatsappEnabled) channels.set("whatsapp", createWhatsApp({ apiRoot: config.whatsappApiRoot }));
  return {
    names: [...channels.keys()],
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
