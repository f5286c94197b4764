// The entry of `switchboard/testing`.

import { launchService } from "./launch.ts";
import { joinedPerson } from "./person.ts";
import type * as Testing from "./types.d.ts";

/** @public */
export const connectSwitchboard: typeof Testing.connectSwitchboard = ({ url, key, simulatorUrl }) => {
  const addresses = { url: url.replace(/\/+$/, ""), key, simulatorUrl: simulatorUrl.replace(/\/+$/, "") };
  return { ...addresses, person: (options) => joinedPerson(addresses, options?.name) };
};

/** @public */
export const startSwitchboard: typeof Testing.startSwitchboard = async ({ settings = {} } = {}) => {
  const { liveKey, stop, ...addresses } = await launchService(settings);
  return { ...connectSwitchboard(addresses), liveKey, stop };
};
