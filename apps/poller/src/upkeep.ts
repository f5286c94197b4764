import type { ActionOutcome } from "@switchboard/channels/channel";
import type { Channels } from "@switchboard/channels/channels";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { append } from "@switchboard/shared/log/append";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { hookUrl } from "@switchboard/shared/store/pushed";
import { flagSender } from "@switchboard/shared/store/sender-status";
import { transact } from "@switchboard/shared/store/transaction";
import { type Repeating, repeat } from "@switchboard/shared/util/async";
import type { Lease } from "./leases.ts";
import { lockSenders, storeNews } from "./store/news.ts";

/** Beside a feed: has the vendor call our webhook, and asks it from time to time how the sender stands. */
export function startUpkeep(
  runtime: Runtime,
  channels: Channels,
  lease: Lease,
  signal: AbortSignal,
): Repeating | undefined {
  const { hooks, checkUp } = channels.get(lease.channel);
  if (!hooks && !checkUp) return undefined;
  const { sender_id: sender, token } = lease;
  const warn = warnSparingly(runtime.log.child({ sender }), "The channel cannot be asked about this sender");
  let subscribeAt = 0;
  let checkAt = 0;

  async function heed(outcome: Exclude<ActionOutcome, { kind: "done" }>) {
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
    if (outcome.kind !== "done") await heed(outcome);
  }

  async function check(credentials: string) {
    const askedAt = runtime.clock.now();
    if (!checkUp || askedAt < checkAt) return;
    checkAt = askedAt + checkUp.everyMs;
    const answer = await checkUp.ask(credentials, signal);
    if (answer.kind !== "findings") return heed(answer);
    await transact(runtime, async (tx) => {
      await lockSenders(tx, [sender]);
      const [held] = await tx.sql`select from feeds where sender_id = ${sender} and token = ${token}`;
      if (held) await append(tx, await storeNews(tx, channels, sender, answer.news, askedAt));
    });
  }

  async function round() {
    const credentials = runtime.vault.open(lease.credentials);
    await Promise.all([subscribe(credentials), check(credentials)]);
  }

  const rounds = repeat(runtime.tempo.sweepMs, round, warn);
  return {
    trigger() {
      checkAt = 0;
      rounds.trigger();
    },
    stop: rounds.stop,
  };
}
