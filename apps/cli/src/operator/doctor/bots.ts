import type { Channel } from "@switchboard/channels/channel";
import { createChannels, VENDORS } from "@switchboard/channels/channels";
import type { Simulated } from "@switchboard/channels/vendor";
import { readCredentials } from "@switchboard/channels/whatsapp/credentials";
import { isSimulatedToken } from "@switchboard/channels/whatsapp/roots";
import type { Settings } from "@switchboard/shared/config/config";
import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import { createVault } from "@switchboard/shared/runtime/secrets";
import type { Database } from "@switchboard/shared/store/database";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { type Advice, adviceFor, checkCallback, SANDBOX_BOT } from "./advice.ts";
import { type Check, type Finding, failure, ok, skipped, warning } from "./findings.ts";

const AT_ONCE = 20;
const DEADLINE_MS = 8000;

/** Never asks for updates: that would end the poller's own request. */
export async function* checkBots(settings: Settings & Simulated, sql: Database | undefined): Check {
  const { secretKey, previousSecretKey, telegramSandboxToken } = settings;
  const channels = createChannels(settings);
  try {
    if (telegramSandboxToken) {
      yield await ask(channels.get("telegram"), telegramSandboxToken, "The sandbox bot", SANDBOX_BOT);
    }
    if (!sql || !secretKey) return yield skipped("The apps' bots need the database and SECRET_KEY.");
    const vault = createVault(secretKey, previousSecretKey);
    const senders = await sql<SenderRow[]>`select * from senders where status <> 'banned' order by id`;
    const shared = senders.filter(({ app_id }) => app_id === null);
    if (!telegramSandboxToken && shared.every(({ channel }) => channel !== "telegram")) {
      const reach = shared.length > 0 ? "nobody on Telegram" : "nobody";
      yield warning(`There is no sandbox bot, so test keys reach ${reach}.`, "Set TELEGRAM_SANDBOX_TOKEN.");
    }
    const isMetas = ({ channel, credentials }: SenderRow) => {
      if (channel !== "whatsapp" || !settings.whatsappSimulatorRoot) return channel === "whatsapp";
      return !isSimulatedToken(readCredentials(vault.open(credentials)).access_token);
    };
    if (settings.whatsappEnabled && senders.some(isMetas)) yield* checkCallback(settings);

    async function examine(sender: SenderRow): Promise<Finding[]> {
      const { id, app_id, problem, status, status_reason } = sender;
      const name = app_id ? `${id} of ${app_id}` : `The shared sender ${id}`;
      if (!channels.names.includes(sender.channel)) {
        const { senderNoun, enabledBy } = VENDORS[sender.channel];
        const off = `${name} is ${senderNoun}, but ${CHANNEL_NAMES[sender.channel]} is off for this command.`;
        return [failure(off, `Set ${enabledBy}=true for every role, and here.`)];
      }
      const advice = adviceFor(sender);
      const findings: Finding[] = [];
      if (status === "flagged") findings.push(failure(`${name} is flagged (${status_reason}).`, advice.restore));
      else if (problem)
        findings.push(failure(`${name} has had ${problem.code} since ${problem.since}.`, problem.message));
      let credentials: string;
      try {
        credentials = vault.open(sender.credentials);
      } catch {
        return [...findings, skipped(`${name} cannot be asked without the right SECRET_KEY.`)];
      }
      if (credentials === telegramSandboxToken) return findings;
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
  if (advice.enableActions && !channel.abilities(identity.state).actions.typing) {
    return warning(`${name} has its Private API off, so it sends only text and files.`, advice.enableActions);
  }
  const { username } = identity.address;
  return ok(`${name} answers as ${username ? `@${username}` : identity.displayName}.`);
}
