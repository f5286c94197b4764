import type { Settings } from "@switchboard/shared/config/config";
import { errors } from "@switchboard/shared/contract/errors";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import type { Channel } from "./channel.ts";
import { discord } from "./discord/vendor.ts";
import { imessage } from "./imessage/vendor.ts";
import { slack } from "./slack/vendor.ts";
import { telegram } from "./telegram/vendor.ts";
import type { Vendor } from "./vendor.ts";
import { whatsapp } from "./whatsapp/vendor.ts";

export interface Channels {
  /** Throws `not_implemented` for a channel that this service does not have. */
  get(name: ChannelName): Channel;
  names: ChannelName[];
  close(): Promise<void>;
}

/** The one list of channels. After a change, `npm run generate:api` carries it into the contract. */
export const VENDORS: Record<ChannelName, Vendor> = { telegram, whatsapp, imessage, slack, discord };

export function createChannels(config: Settings): Channels {
  const channels = new Map<ChannelName, Channel>();
  for (const name of Object.keys(VENDORS) as ChannelName[]) {
    const channel = VENDORS[name].create(config);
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
