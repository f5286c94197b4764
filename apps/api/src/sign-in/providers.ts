import type { Settings } from "@switchboard/shared/config/config";
import type { Protocol } from "./protocol.ts";

export interface Provider {
  id: "oidc" | "github";
  name: string;
  /** The protocol's code loads with the first sign-in. */
  open(): Promise<Protocol>;
}

/** The providers whose settings are complete. */
export function listProviders({ oidc, github }: Settings): Provider[] {
  const providers: Provider[] = [];
  if (oidc.issuer && oidc.clientId) {
    const client = { ...oidc, issuer: oidc.issuer, clientId: oidc.clientId };
    providers.push({ id: "oidc", name: oidc.name, open: async () => (await import("./oidc.ts")).openOidc(client) });
  }
  if (github.clientId && github.clientSecret) {
    const client = { ...github, clientId: github.clientId, clientSecret: github.clientSecret };
    providers.push({
      id: "github",
      name: "GitHub",
      open: async () => (await import("./github.ts")).openGitHub(client),
    });
  }
  return providers;
}

export const callbackUrl = ({ baseUrl }: Settings, { id }: Provider) => `${baseUrl}/admin/sign-in/${id}/callback`;
