import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";

const channels = new Intl.ListFormat("en-GB").format(Object.values(CHANNEL_NAMES));

export const INTRODUCTION = `Switchboard lets you talk with people on ${channels}.`;
