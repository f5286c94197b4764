import type { Channel } from "@switchboard/channels/channel";
import { createChannels } from "@switchboard/channels/channels";
import type { Settings } from "@switchboard/shared/config/config";
import { createVault } from "@switchboard/shared/runtime/secrets";
import type { Database } from "@switchboard/shared/store/database";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { type Check, type Finding, failure, ok, skipped, warning } from "./findings.ts";

const AT_ONCE = 20;
const DEADLINE_MS = 8000;

/** Never asks for updates: that would end the poller's own request. */
export async function* checkBots(settings: Settings, sql: Database | undefined): Check {
  const { secretKey, previousSecretKey, telegramSandboxToken } = settings;
  const channels = createChannels(settings);
  try {
    if (telegramSandboxToken) {
      const fix = "Copy its current token from @BotFather into TELEGRAM_SANDBOX_TOKEN.";
      yield await ask(channels.get("telegram"), telegramSandboxToken, "The sandbox bot", fix);
    }
    if (!sql || !secretKey) return yield skipped("The apps' bots need the database and SECRET_KEY.");
    const vault = createVault(secretKey, previousSecretKey);
    const senders = await sql<SenderRow[]>`select * from senders where status <> 'banned' order by id`;
    if (!telegramSandboxToken && senders.every(({ app_id }) => app_id !== null)) {
      yield warning("There is no sandbox bot, so test keys reach nobody.", "Set TELEGRAM_SANDBOX_TOKEN.");
    }

    async function examine(sender: SenderRow): Promise<Finding[]> {
      const { id, app_id, problem, status, status_reason } = sender;
      const name = app_id ? `${id} of ${app_id}` : `The shared sender ${id}`;
      const fix = app_id ? "Connect it again with `POST /v1/senders`." : "Restart a poller with a valid token.";
      const findings: Finding[] = [];
      if (status === "flagged") findings.push(failure(`${name} is flagged (${status_reason}).`, fix));
      else if (problem)
        findings.push(failure(`${name} has had ${problem.code} since ${problem.since}.`, problem.message));
      let credentials: string;
      try {
        credentials = vault.open(sender.credentials);
      } catch {
        return [...findings, skipped(`${name} cannot be asked without the right SECRET_KEY.`)];
      }
      if (credentials === telegramSandboxToken) return findings;
      const answer = await ask(channels.get(sender.channel), credentials, name, fix);
      return answer.status === "ok" && findings.length > 0 ? findings : [...findings, answer];
    }
    for (let start = 0; start < senders.length; start += AT_ONCE) {
      yield* (await Promise.all(senders.slice(start, start + AT_ONCE).map(examine))).flat();
    }
  } finally {
    await channels.close();
  }
}

async function ask(channel: Channel, credentials: string, name: string, newToken: string): Promise<Finding> {
  const signal = AbortSignal.timeout(DEADLINE_MS);
  const identity = await channel.identify(credentials, signal);
  if (identity.kind === "unauthorized") return failure(`${name} has a token that the channel refuses.`, newToken);
  if (identity.kind === "unavailable") {
    return failure(`${name} cannot be reached (${identity.reason}).`, "Check the network and TELEGRAM_API_ROOT.");
  }
  if (await channel.isDiverted?.(credentials, signal)) {
    return failure(
      `${name} has a webhook set, which takes its updates.`,
      "A poller removes it. If it comes back, stop the program that sets it, or replace the bot's token.",
    );
  }
  return ok(`${name} answers${identity.address.username ? ` as @${identity.address.username}` : ""}.`);
}
