import { parseSettings, SETTING_NAMES } from "@switchboard/channels/settings";
import type { Environment, Settings } from "@switchboard/shared/config/config";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { isLocalOnly } from "../../settings/loopback.ts";
import { misspeltSettings } from "../../settings/misspelt.ts";
import { type Check, type Finding, failure, ok, warning } from "./findings.ts";

/** Parses what can be parsed: a setting that is not valid is reported, and then counts as unset. */
export function parseLeniently(environment: Environment): { settings: Settings; invalid: Finding[] } {
  const usable: Environment = {};
  const invalid: Finding[] = [];
  for (const name of SETTING_NAMES) {
    try {
      parseSettings({ [name]: environment[name] });
      usable[name] = environment[name];
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      invalid.push(failure(error.message));
    }
  }
  return { settings: parseSettings(usable), invalid };
}

export async function* checkSettings(environment: Environment, settings: Settings, invalid: Finding[]): Check {
  const findings = [...invalid, ...typos(environment), ...risks(settings)];
  yield* findings.length > 0 ? findings : [ok("The settings are valid.")];
}

function* typos(environment: Environment): Generator<Finding> {
  for (const { name, meant } of misspeltSettings(environment))
    yield warning(`${name} is set, but is no setting.`, `Did you mean ${meant}?`);
}

function* risks(settings: Settings): Generator<Finding> {
  const { baseUrl, secretKey, previousSecretKey, trustedProxies } = settings;
  const isPublic = !isLocalOnly(settings);
  const linksAreLocal = isLocalOnly({ host: "localhost", baseUrl });
  if (isPublic && settings.webhookAllowPrivate === true && settings.sandboxKeysPerHour > 0) {
    yield warning(
      "Anyone who reaches the API can get a key and aim webhooks at your private network.",
      "Unset WEBHOOK_ALLOW_PRIVATE, narrow it to CIDR ranges, or set SANDBOX_KEYS_PER_HOUR=0.",
    );
  }
  if (isPublic && linksAreLocal) {
    yield warning("HOST takes outside requests, but links point at loopback.", "Set BASE_URL to the public address.");
  }
  if (baseUrl.endsWith("/v1")) {
    yield warning("BASE_URL ends in /v1, so links get it twice or where it does not belong.", "Leave /v1 out.");
  }
  if (!linksAreLocal && /^http:/i.test(baseUrl)) {
    yield warning("BASE_URL is not https, so API keys travel in the clear.", "Put a TLS proxy in front of the API.");
  }
  if (/^https:/i.test(baseUrl) && trustedProxies.length === 0) {
    yield warning("Behind the TLS proxy, all clients share one rate limit.", "Name the proxy in TRUSTED_PROXIES.");
  }
  if (trustedProxies.some((range) => range.endsWith("/0"))) {
    yield warning("TRUSTED_PROXIES lets any client choose its own address.", "List only your proxies.");
  }
  if (secretKey && new Set(secretKey).size < 8) {
    yield warning("SECRET_KEY does not look random.", "Change it to `openssl rand -hex 32` with `switchboard rekey`.");
  }
  if (previousSecretKey && previousSecretKey === secretKey) {
    yield warning("SECRET_KEY_PREVIOUS is the same as SECRET_KEY.", "Set it to the other key, or unset it.");
  }
  if (settings.retentionDays < settings.fileRetentionDays) {
    yield warning("Files outlive the messages that brought them.", "Lower FILE_RETENTION_DAYS to RETENTION_DAYS.");
  }
  if (settings.metricsPort === settings.port) yield failure("METRICS_PORT is the same as PORT.", "Change one of them.");
  if (settings.transcriptionKey && !settings.transcriptionUrl) {
    yield warning("TRANSCRIPTION_KEY does nothing alone.", "Set TRANSCRIPTION_URL too.");
  }
}
