import type { Settings } from "@switchboard/shared/config/config";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import type * as v from "valibot";
import type { Channel } from "./channel.ts";

/** What `up` adds to the settings while it runs the simulator. */
export interface Simulated {
  whatsappSimulatorRoot?: string;
}

/** What a channel's folder gives the service. All of it holds while the channel is off, too. */
export interface Vendor {
  /** The name that people know the channel by. */
  label: string;
  /** Gives nothing while the channel is off. */
  create(settings: Settings & Simulated): Channel | undefined;
  /** The setting that turns the channel on, if it can be off. */
  enabledBy?: string;
  /** One of its senders, in a sentence: "a Telegram bot". */
  senderNoun: string;
  /** For each sender, unless `<NAME>_SENDS_PER_SECOND` is set. */
  sendsPerSecond: number;
  /** What the vendor lets one chat have: `burst` messages at once, and then one every so often. */
  chatRate?: { everyMs: number; burst: number };
  /** Without it, only the operator connects a sender. */
  connecting?: Connecting;
}

/** How an app connects its own sender, with `POST /v1/senders`. */
interface Connecting {
  body: v.VariantOptions<"channel">[number] & v.GenericSchema<{ channel: ChannelName }>;
  /** What is stored for the sender. Throws `invalid_request` if the body does not fit. */
  credentials(body: unknown): string;
  /** The caller's error when the vendor answers `unauthorized`, with the reason if `identify` gave one. */
  refused(reason?: string): Error;
  /** The field to blame if `hooks.subscribe` is refused. */
  subscribesWith?: string;
}
