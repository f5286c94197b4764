import type { ChannelFailure } from "@switchboard/channels/channel";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import type { Sender } from "@switchboard/shared/contract/resources";
import { iso } from "@switchboard/shared/runtime/clock";

type Problem = Sender["problem"];

const LASTING_FAILURES = 3;
const LASTING_MS = 10 * SECOND;
/** Two programs that poll one bot take turns succeeding, so a conflict is over only after this long without one. */
const CONFLICT_QUIET_MS = MINUTE;

/** Tells trouble that lasts from trouble that passes. */
export class FeedHealth {
  /** What the sender should show. It is the same object for as long as it says the same. */
  problem: Problem;
  failuresInARow = 0;
  #spell: { since: number; failures: number; lastConflict: number } | undefined;

  constructor(shown: Problem) {
    this.problem = shown;
  }

  failed({ reason, conflict }: Extract<ChannelFailure, { kind: "unavailable" }>, now: number): void {
    this.failuresInARow++;
    this.#spell ??= { since: now, failures: 0, lastConflict: Number.NEGATIVE_INFINITY };
    const spell = this.#spell;
    if (conflict) spell.lastConflict = now;
    if (++spell.failures < LASTING_FAILURES || now - spell.since < LASTING_MS) return;
    const code = conflict ? "polling_conflict" : "channel_unreachable";
    if (this.problem?.code === code) return;
    const message = conflict
      ? `Another program is taking this bot's updates: stop it, or replace the bot's token. (${reason})`
      : `The channel cannot be read: check the network. (${reason})`;
    this.problem = { code, message, since: iso(spell.since) };
  }

  succeeded(now: number): void {
    this.failuresInARow = 0;
    if (this.#spell && now - this.#spell.lastConflict < CONFLICT_QUIET_MS) return;
    this.#spell = undefined;
    this.problem = undefined;
  }
}
