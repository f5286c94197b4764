import type { Channel } from "@switchboard/channels/channel";
import { createChannels, VENDORS } from "@switchboard/channels/channels";
import { sandboxesOf } from "@switchboard/channels/settings";
import type { Advice } from "@switchboard/channels/vendor";
import { type SenderRow, sendersInService } from "@switchboard/core/senders/senders";
import type { Settings } from "@switchboard/shared/config/config";
import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import type { Database } from "@switchboard/shared/postgres/database";
import { createVault } from "@switchboard/shared/runtime/secrets";
import { type Check, type Finding, failure, ok, skipped, warning } from "./findings.ts";

const AT_ONCE = 20;
const DEADLINE_MS = 8000;

/** Never asks for updates: that would end the poller's own request. */
export async function* checkBots(settings: Settings, sql: Database | undefined): Check {
  const { secretKey, previousSecretKey } = settings;
  const sandboxes = sandboxesOf(settings);
  const channels = createChannels(settings);
  try {
    for (const { channel, credentials, advice } of sandboxes) {
      if (credentials) yield await ask(channels.get(channel), credentials, "The sandbox bot", advice);
    }
    if (!sql || !secretKey) return yield skipped("The apps' bots need the database and SECRET_KEY.");
    const vault = createVault(secretKey, previousSecretKey);
    const senders = await sendersInService(sql);
    const shared = senders.filter(({ app_id }) => app_id === null);
    for (const { channel, setting, credentials } of sandboxes) {
      if (credentials || shared.some((sender) => sender.channel === channel)) continue;
      const reach = shared.length > 0 ? `nobody on ${CHANNEL_NAMES[channel]}` : "nobody";
      yield warning(`There is no sandbox bot, so test keys reach ${reach}.`, `Set ${setting}.`);
    }
    const open = ({ credentials }: SenderRow) => {
      try {
        return vault.open(credentials);
      } catch {
        return undefined;
      }
    };
    for (const name of channels.names) {
      const credentials = senders.flatMap((sender) => (sender.channel === name && open(sender)) || []);
      for (const { problem, fix } of VENDORS[name].diagnose?.(settings, credentials) ?? []) yield failure(problem, fix);
    }

    async function examine(sender: SenderRow): Promise<Finding[]> {
      const { id, app_id, problem, status, status_reason } = sender;
      const name = app_id ? `${id} of ${app_id}` : `The shared sender ${id}`;
      if (!channels.names.includes(sender.channel)) {
        const { senderNoun, enabledBy } = VENDORS[sender.channel];
        const off = `${name} is ${senderNoun}, but ${CHANNEL_NAMES[sender.channel]} is off for this command.`;
        return [failure(off, `Set ${enabledBy}=true for every role, and here.`)];
      }
      const advice = VENDORS[sender.channel].advice(sender);
      const findings: Finding[] = [];
      if (status === "flagged") findings.push(failure(`${name} is flagged (${status_reason}).`, advice.restore));
      else if (problem)
        findings.push(failure(`${name} has had ${problem.code} since ${problem.since}.`, problem.message));
      const credentials = open(sender);
      if (!credentials) return [...findings, skipped(`${name} cannot be asked without the right SECRET_KEY.`)];
      if (sandboxes.some((sandbox) => sandbox.credentials === credentials)) return findings;
      const answer = await ask(channels.get(sender.channel), credentials, name, advice);
      return answer.status === "ok" && findings.length > 0 ? findings : [...findings, answer];
    }
    for (let start = 0; start < senders.length; start += AT_ONCE) {
      yield* (await Promise.all(senders.slice(start, start + AT_ONCE).map(examine))).flat();
    }
  } finally {
    await channels.close();
  }
}

async function ask(channel: Channel, credentials: string, name: string, advice: Advice): Promise<Finding> {
  const signal = AbortSignal.timeout(DEADLINE_MS);
  const identity = await channel.identify(credentials, signal);
  if (identity.kind === "unauthorized") {
    const reason = identity.reason ? ` (${identity.reason})` : "";
    return failure(`${name} has ${advice.secret} that the channel refuses${reason}.`, advice.restore);
  }
  if (identity.kind === "unavailable") {
    return failure(`${name} cannot be reached (${identity.reason}).`, advice.reach);
  }
  if (await channel.isDiverted?.(credentials, signal)) {
    return failure(
      `${name} has a webhook set, which takes its updates.`,
      "A poller removes it. If it comes back, stop the program that sets it, or replace the bot's token.",
    );
  }
  const limited = advice.limited?.(identity.state);
  if (limited) return warning(`${name} ${limited.problem}`, limited.fix);
  const { username } = identity.address;
  return ok(`${name} answers as ${username ? `@${username}` : identity.displayName}.`);
}
