import type { Id } from "../contract/ids.ts";
import type { ChannelName } from "../contract/resources.ts";
import type { Runtime } from "../runtime/runtime.ts";

// An api stores what a vendor pushes in `pushed_updates`, and the sender's poller reads it from there.

export const hookUrl = ({ config }: Runtime, channel: ChannelName, sender: Id<"snd">) =>
  `${config.baseUrl}/hooks/${channel}/${sender}`;

/** Where the api names a sender that has something stored. A sweep finds what was not heard. */
export const pushedTopic = ({ redisKey }: Runtime) => redisKey("pushed");
