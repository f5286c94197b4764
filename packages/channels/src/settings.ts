import {
  type DeclaredSettings,
  type Environment,
  OWN_SETTING_NAMES,
  parseSettingsWith,
  type Settings,
} from "@switchboard/shared/config/config";
import { ChannelName } from "@switchboard/shared/contract/resources";
import { VENDORS } from "./channels.ts";
import type { Simulator } from "./vendor.ts";

const DECLARED: DeclaredSettings = Object.assign({}, ...Object.values(VENDORS).map(({ settings }) => settings));

export const SETTING_NAMES = [...OWN_SETTING_NAMES, ...Object.keys(DECLARED)];

/** Reads the service's own settings and every vendor's. */
export const parseSettings = (environment: Environment): Settings => parseSettingsWith(DECLARED, environment);

/** The settings under which the vendors are played by this simulator. */
export function withSimulator<S extends Settings>(settings: S, simulator: Simulator): S {
  const simulated = Object.values(VENDORS).map((vendor) => vendor.simulated?.(simulator));
  return { ...settings, simulatorUrl: simulator.url, values: Object.assign({}, settings.values, ...simulated) };
}

/** The channels that can have a shared sender from a setting, each with its credentials if that is set. */
export function sandboxesOf({ values }: Settings) {
  return ChannelName.options.flatMap((channel) => {
    const { sandbox } = VENDORS[channel];
    return sandbox ? { channel, ...sandbox, credentials: values[sandbox.setting] as string | undefined } : [];
  });
}
