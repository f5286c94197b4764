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

/** How each channel is made, unless it is off. A name in the contract that is missing here does not compile. */
const MAKERS: Record<ChannelName, (config: Settings) => Channel | undefined> = {
  telegram: (config) => createTelegram({ apiRoot: config.telegramApiRoot, linkRoot: config.telegramLinkRoot }),
  imessage: () => createIMessage(),
  whatsapp: (config) => (config.whatsappEnabled ? createWhatsApp({ apiRoot: config.whatsappApiRoot }) : undefined),
};

export function createChannels(config: Settings): Channels {
  const channels = new Map<ChannelName, Channel>();
  for (const name of Object.keys(MAKERS) as ChannelName[]) {
    const channel = MAKERS[name](config);
    if (channel) channels.set(name, channel);
  }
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
