import type { ActionOutcome } from "@switchboard/channels/channel";
import type { Channels } from "@switchboard/channels/channels";
import { type FeedLease, holdsLease } from "@switchboard/core/senders/feeds";
import { storeNews } from "@switchboard/core/senders/news";
import { hookUrl } from "@switchboard/core/senders/pushed";
import { lockSenders } from "@switchboard/core/senders/senders";
import { flagSender } from "@switchboard/core/senders/status";
import { publish } from "@switchboard/core/webhooks/publish";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import { type Repeating, repeat } from "@switchboard/shared/util/async";

/** Beside a feed: has the vendor call our webhook, and asks it from time to time how the sender stands. */
export function startUpkeep(
  runtime: Runtime,
  channels: Channels,
  lease: FeedLease,
  signal: AbortSignal,
): Repeating | undefined {
  const { hooks, checkUp } = channels.get(lease.channel);
  if (!hooks && !checkUp) return undefined;
  const { sender_id: sender } = lease;
  const warn = warnSparingly(runtime.log.child({ sender }), "The channel cannot be asked about this sender");
  let subscribeAt = 0;
  let checkAt = 0;

  async function handleOutcome(outcome: Exclude<ActionOutcome, { kind: "done" }>) {
    if (signal.aborted) return;
    if (outcome.kind === "unauthorized")
      await flagSender(runtime, channels, lease.sender_id, lease.credentials, outcome.reason);
    else warn(outcome.kind === "refused" ? outcome.refusal.message : outcome.reason);
  }

  async function subscribe(credentials: string) {
    if (!hooks || performance.now() < subscribeAt) return;
    const outcome = await hooks.subscribe(credentials, hookUrl(runtime, lease.channel, sender), signal);
    const waitMs = outcome.kind === "done" ? Number.POSITIVE_INFINITY : outcome.kind === "refused" ? MINUTE : SECOND;
    subscribeAt = performance.now() + waitMs;
    if (outcome.kind !== "done") await handleOutcome(outcome);
  }

  async function check(credentials: string) {
    const askedAt = runtime.clock.now();
    if (!checkUp || askedAt < checkAt) return;
    checkAt = askedAt + checkUp.everyMs;
    const answer = await checkUp.ask(credentials, signal);
    if (answer.kind !== "findings") return handleOutcome(answer);
    await transact(runtime, async (tx) => {
      await lockSenders(tx, [sender]);
      if (await holdsLease(tx.sql, lease)) publish(tx, await storeNews(tx, channels, sender, answer.news, askedAt));
    });
  }

  async function round() {
    const credentials = runtime.vault.open(lease.credentials);
    await Promise.all([subscribe(credentials), check(credentials)]);
  }

  const rounds = repeat(runtime.timing.sweepMs, round, warn);
  return {
    trigger() {
      checkAt = 0;
      rounds.trigger();
    },
    stop: rounds.stop,
  };
}
