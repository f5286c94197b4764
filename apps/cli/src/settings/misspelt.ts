import { SETTING_NAMES } from "@switchboard/channels/settings";
import type { Environment } from "@switchboard/shared/config/config";

/** The names that are no setting, but look like one that is not set. */
export function* misspeltSettings(environment: Environment): Generator<{ name: string; meant: string }> {
  for (const name of Object.keys(environment).filter((name) => !SETTING_NAMES.includes(name))) {
    const plain = name.toUpperCase().replace(/^SWITCHBOARD_/, "");
    // Short names are close to many that other programs use.
    const isNear = (known: string) => distance(plain, known) <= (known.length > 11 ? 2 : known.length > 5 ? 1 : 0);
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

/** How many letters must be added, dropped or changed. */
function distance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (const [line, letter] of [...from].entries()) {
    let [diagonal, left] = [line, line + 1];
    const rest = row.slice(1).map((above, index) => {
      left = Math.min(above + 1, left + 1, diagonal + Number(letter !== to[index]));
      diagonal = above;
      return left;
    });
    row = [line + 1, ...rest];
  }
  return row[to.length] ?? 0;
}
