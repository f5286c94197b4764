import type { Channels } from "@switchboard/channels/channels";
import { SetupError } from "@switchboard/shared/config/setup-error";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { banSender, connectSender, lockBot } from "@switchboard/shared/store/connect-sender";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { transact } from "@switchboard/shared/store/transaction";

/** Makes the bot of TELEGRAM_SANDBOX_TOKEN the shared Telegram sender, in place of any other. */
export async function registerSandboxBot(runtime: Runtime, channels: Channels): Promise<void> {
  const { sql, config, vault } = runtime;
  const token = config.telegramSandboxToken;
  if (!token) return;
  const shared = () => sql`app_id is null and channel = 'telegram' and status <> 'banned'`;
  const [current] = await sql<SenderRow[]>`select * from senders where ${shared()}`;
  const unchanged = current?.status === "active" && vault.open(current.credentials) === token;

  const identity = await channels.get("telegram").identify(token, AbortSignal.timeout(10_000));
  if (identity.kind === "unauthorized") {
    throw new SetupError("Telegram refused TELEGRAM_SANDBOX_TOKEN: copy the bot's current token from @BotFather.");
  }
  if (identity.kind === "unavailable") {
    // A restart during Telegram's outage must not keep the other bots from being read.
    if (unchanged) return;
    throw new SetupError(
      `Telegram cannot be reached to check TELEGRAM_SANDBOX_TOKEN (${identity.reason}): check the network and TELEGRAM_API_ROOT.`,
    );
  }
  // Connecting again would void the lease of a poller that is reading it.
  const sameName = current?.display_name === identity.displayName;
  if (unchanged && sameName && current.address.username === identity.address.username) return;

  await transact(runtime, async (tx) => {
    const known = await lockBot(tx, "telegram", identity.vendorId);
    if (known.some((sender) => sender.app_id !== null && sender.status !== "banned")) {
      throw new SetupError("The bot of TELEGRAM_SANDBOX_TOKEN is an app's own sender: make another for the sandbox.");
    }
    const replaced = await tx.sql<SenderRow[]>`
      select * from senders where ${shared()} and vendor_id <> ${identity.vendorId} for no key update`;
    for (const sender of replaced) await banSender(tx, channels, sender, "replaced");
    await connectSender(tx, channels, known, { ...identity, app: null, channel: "telegram", credentials: token });
  });
}
