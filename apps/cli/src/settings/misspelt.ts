import { SETTING_NAMES } from "@switchboard/channels/settings";
import type { Environment } from "@switchboard/shared/config/config";
import leven from "leven";

/** The names that are no setting, but look like one that is not set. */
export function* misspeltSettings(environment: Environment): Generator<{ name: string; meant: string }> {
  for (const name of Object.keys(environment).filter((name) => !SETTING_NAMES.includes(name))) {
    const plain = name.toUpperCase().replace(/^SWITCHBOARD_/, "");
    // Short names are close to many that other programs use.
    const isNear = (known: string) => leven(plain, known) <= (known.length > 11 ? 2 : known.length > 5 ? 1 : 0);
    const meant = ALIASES[plain] ?? SETTING_NAMES.find(isNear);
    if (meant && !environment[meant]) yield { name, meant };
  }
}

const ALIASES: Record<string, string> = {
  POSTGRES_URL: "DATABASE_URL",
  PUBLIC_URL: "BASE_URL",
  TELEGRAM_TOKEN: "TELEGRAM_SANDBOX_TOKEN",
  TELEGRAM_BOT_TOKEN: "TELEGRAM_SANDBOX_TOKEN",
  PREVIOUS_SECRET_KEY: "SECRET_KEY_PREVIOUS",
};
