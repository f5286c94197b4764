import { isLoopback } from "@switchboard/shared/util/addresses";
import * as client from "openid-client";
import { PROVIDER_TIMEOUT_SECONDS, type Protocol } from "./protocol.ts";

interface Options {
  issuer: string;
  clientId: string;
  clientSecret?: string;
}

export async function openOidc(options: Options): Promise<Protocol> {
  const config = await discover(options);
  return {
    authorizationUrl: async ({ state, nonce, verifier }, callback) =>
      client.buildAuthorizationUrl(config, {
        redirect_uri: callback,
        scope: "openid email profile",
        state,
        nonce,
        code_challenge: await client.calculatePKCECodeChallenge(verifier),
        code_challenge_method: "S256",
      }),

    async identify({ state, nonce, verifier }, answer) {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await client.authorizationCodeGrant(config, answer, checks);
      const token = tokens.claims();
      if (!token) throw new Error("The provider gave no ID token");
      // Some providers keep the address out of the token. It and its verdict always come from one source.
      const isComplete = token.email !== undefined && verdictOf(token) !== undefined;
      const claims =
        isComplete || !config.serverMetadata().userinfo_endpoint
          ? token
          : await client.fetchUserInfo(config, tokens.access_token, token.sub);
      return {
        issuer: token.iss,
        subject: token.sub,
        name: text(token.name) ?? text(claims.name) ?? text(claims.preferred_username),
        email: text(claims.email),
        // Some providers give the flag as a string.
        verified: ["true", "1"].includes(String(verdictOf(claims))),
      };
    },
  };
}

/** Microsoft Entra has no `email_verified`. Its `xms_edov` says that the owner of the address's domain is verified. */
const verdictOf = (claims: Record<string, unknown>) => claims.email_verified ?? claims.xms_edov;

const text = (claim: unknown) => (typeof claim === "string" && claim ? claim : undefined);

async function discover({ issuer, clientId, clientSecret }: Options): Promise<client.Configuration> {
  const root = issuer.replace(/\/\.well-known\/openid-configuration$/, "");
  const insecure = /^http:/i.test(root) ? [client.allowInsecureRequests] : [];
  const at = (url: string) =>
    client.discovery(new URL(url), clientId, undefined, authentication(clientSecret), {
      timeout: PROVIDER_TIMEOUT_SECONDS,
      execute: insecure,
    });
  // The setting has lost its last slash, which is part of some issuers' names.
  const config = await at(root).catch((error) =>
    error.code === "OAUTH_JSON_ATTRIBUTE_COMPARISON_FAILED" ? at(`${root}/`) : Promise.reject(error),
  );
  const { authorization_endpoint, token_endpoint, userinfo_endpoint, jwks_uri } = config.serverMetadata();
  for (const endpoint of [authorization_endpoint, token_endpoint, userinfo_endpoint, jwks_uri]) {
    if (endpoint && !/^https:/i.test(endpoint) && !isLoopback(new URL(endpoint).hostname)) {
      throw new Error("The provider names an endpoint that is neither https nor on loopback");
    }
  }
  return config;
}

/** Basic is the standard's default, but providers disagree on its escaping, so the form is used where it may be. */
function authentication(secret: string | undefined): client.ClientAuth {
  if (!secret) return client.None();
  return (server, ...request) => {
    const methods = server.token_endpoint_auth_methods_supported ?? ["client_secret_basic"];
    const needsBasic = methods.includes("client_secret_basic") && !methods.includes("client_secret_post");
    return (needsBasic ? client.ClientSecretBasic : client.ClientSecretPost)(secret)(server, ...request);
  };
}
