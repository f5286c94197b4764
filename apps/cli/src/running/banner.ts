import { existsSync } from "node:fs";
import { relative } from "node:path";
import { telegramSettings } from "@switchboard/channels/telegram/settings";
import { whatsappSettings } from "@switchboard/channels/whatsapp/settings";
import type { Config } from "@switchboard/shared/config/config";
import { projectPath } from "@switchboard/shared/util/project-path";

const EXAMPLE_DEFAULT_URL = "http://127.0.0.1:8080";

/** What `up` prints once it is ready: where things are, and what to try next. */
export function banner(config: Config, chatPageUrl: string | undefined, firstLink: string | undefined): string {
  const sections = [
    ["Switchboard is up. Ctrl-C stops it."],
    [
      `  API        ${config.baseUrl}`,
      `  Dashboard  ${config.baseUrl}/admin`,
      telegramLine(config, chatPageUrl),
      ...whatsappLines(config, chatPageUrl),
      `  Data       ${config.dataDir}`,
    ],
    ...(firstLink
      ? [["Sign in as the operator (once; `switchboard login-link --operator` makes a new link):", `  ${firstLink}`]]
      : []),
    ...(config.sandboxKeysPerHour > 0 ? nextSteps(config) : []),
  ];
  return `\n${sections.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

function telegramLine(config: Config, chatPageUrl: string | undefined): string {
  if (chatPageUrl) return `  Chat page  ${chatPageUrl}  (a simulated Telegram)`;
  if (telegramSettings(config).TELEGRAM_SANDBOX_TOKEN)
    return "  Telegram   the sandbox bot is the one in TELEGRAM_SANDBOX_TOKEN";
  return "  Telegram   there is no sandbox bot: set TELEGRAM_SANDBOX_TOKEN to have one";
}

function whatsappLines(config: Config, chatPageUrl: string | undefined): string[] {
  const { WHATSAPP_ENABLED, WHATSAPP_API_ROOT } = whatsappSettings(config);
  if (!WHATSAPP_ENABLED || !chatPageUrl || new URL(WHATSAPP_API_ROOT).hostname !== "graph.facebook.com") return [];
  return ["  WhatsApp   simulated for the chat page's numbers; real numbers go to Meta"];
}

function nextSteps(config: Config): string[][] {
  const { baseUrl } = config;
  const steps = [["Get a key:", `  curl -X POST ${baseUrl}/v1/sandbox/keys`]];
  const example = projectPath("examples", "echo", "agent.mjs");
  if (telegramSettings(config).TELEGRAM_SANDBOX_TOKEN && existsSync(example)) {
    const address = baseUrl === EXAMPLE_DEFAULT_URL ? "" : `SWITCHBOARD_URL=${baseUrl} `;
    const command = `${address}node ${quoted(shortest(example))}`;
    steps.push(["Or talk to an echo agent, from a second terminal:", `  ${command}`]);
  }
  return steps;
}

/** A global install is far from the working folder. */
function shortest(path: string): string {
  const fromHere = relative(".", path);
  return fromHere.startsWith("..") ? path : fromHere;
}

const quoted = (path: string) => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);
