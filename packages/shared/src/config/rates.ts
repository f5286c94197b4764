import * as v from "valibot";
import { ChannelName } from "../contract/resources.ts";
import { count } from "./fields.ts";

type Variable = `${Uppercase<ChannelName>}_SENDS_PER_SECOND`;

const Rate = v.optional(count);
const variableOf = (channel: ChannelName) => `${channel.toUpperCase()}_SENDS_PER_SECOND` as Variable;

/** One for each channel. The defaults are in the channels' folders, which this package cannot import. */
export const rateVariables = Object.fromEntries(
  ChannelName.options.map((channel) => [variableOf(channel), Rate]),
) as Record<Variable, typeof Rate>;

export function rateSettings(env: { [Name in Variable]?: number }): { [Name in ChannelName]?: number } {
  return Object.fromEntries(ChannelName.options.map((channel) => [channel, env[variableOf(channel)]]));
}
