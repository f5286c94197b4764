import type { Config } from "@switchboard/shared/config/config";

/** The providers whose settings are complete. */
export function listProviders({ oidc, github }: Config) {
  return [
    ...(oidc.issuer && oidc.clientId ? [{ id: "oidc" as const, name: oidc.name }] : []),
    ...(github.clientId && github.clientSecret ? [{ id: "github" as const, name: "GitHub" }] : []),
  ];
}
