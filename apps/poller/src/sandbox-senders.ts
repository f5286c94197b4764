import type { Channels } from "@switchboard/channels/channels";
import { sandboxesOf } from "@switchboard/channels/settings";
import { connectSender, lockBot, retireSharedSenders } from "@switchboard/core/senders/connect";
import { sharedSenders } from "@switchboard/core/senders/senders";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";

/** Connects the shared senders that settings name, each in place of any other on its channel. */
export async function connectSandboxSenders(runtime: Runtime, channels: Channels): Promise<void> {
  for (const { channel, setting, credentials, advice } of sandboxesOf(runtime.config)) {
    if (!credentials) continue;
    const current = (await sharedSenders(runtime.sql)).find((sender) => sender.channel === channel);
    const unchanged = current?.status === "active" && runtime.vault.open(current.credentials) === credentials;

    const identity = await channels.get(channel).identify(credentials, AbortSignal.timeout(10_000));
    const vendor = CHANNEL_NAMES[channel];
    if (identity.kind === "unauthorized")
      throw new SetupError(`${vendor} refused ${setting}: ${lowerFirst(advice.restore)}`);
    if (identity.kind === "unavailable") {
      // A restart during the vendor's outage must not keep the other senders from being read.
      if (unchanged) continue;
      throw new SetupError(
        `${vendor} cannot be reached to check ${setting} (${identity.reason}): ${lowerFirst(advice.reach)}`,
      );
    }
    // Connecting again would void the lease of a poller that is reading it.
    const sameName = current?.display_name === identity.displayName;
    if (unchanged && sameName && current.address.username === identity.address.username) continue;

    await transact(runtime, async (tx) => {
      const known = await lockBot(tx, channel, identity.vendorId);
      if (known.some((sender) => sender.app_id !== null && sender.status !== "banned")) {
        throw new SetupError(`The bot of ${setting} is an app's own sender: make another for the sandbox.`);
      }
      await retireSharedSenders(tx, channels, channel, identity.vendorId);
      await connectSender(tx, channels, known, { ...identity, app: null, channel, credentials });
    });
  }
}

const lowerFirst = (sentence: string) => sentence.replace(/^./, (letter) => letter.toLowerCase());
