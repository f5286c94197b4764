import type { Vault } from "@switchboard/shared/runtime/secrets";

/** An endpoint's columns, all encrypted. */
export interface EndpointSecrets {
  secret: string;
  previous_secret: string | null;
  previous_secret_until: Date | null;
  older_secrets: string | null;
}

interface Replaced {
  secret: string;
  until: number;
}

/** The replaced secrets that still sign, newest first. Each ends when its own rotation said. */
export function overlappingSecrets(vault: Vault, endpoint: EndpointSecrets, now: number): Replaced[] {
  const { previous_secret, previous_secret_until, older_secrets } = endpoint;
  const until = previous_secret_until?.getTime() ?? 0;
  const previous = previous_secret && until > now ? [{ secret: vault.open(previous_secret), until }] : [];
  const older: Replaced[] = older_secrets ? JSON.parse(vault.open(older_secrets)) : [];
  return [...previous, ...older.filter((it) => it.until > now)];
}
