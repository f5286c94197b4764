import { callbackUrl, listProviders } from "@switchboard/api/sign-in/providers";
import type { Settings } from "@switchboard/shared/config/config";
import { type Check, causeOf, type Finding, failure, ok, warning } from "./findings.ts";

export async function* checkSignIn(settings: Settings): Check {
  yield* halfSet(settings);
  const providers = listProviders(settings);
  for (const provider of providers) {
    yield await provider.open().then(
      () => ok(`Sign-in with ${provider.name} needs ${callbackUrl(settings, provider)} as its redirect URI.`),
      (error) =>
        failure(
          `OIDC_ISSUER gave no usable discovery document (${causeOf(error)}).`,
          "Set it to the `issuer` in the provider's /.well-known/openid-configuration.",
        ),
    );
  }
  const { open, domains } = settings.signup;
  if (providers.length > 0) return;
  yield open || domains.length > 0
    ? warning(
        "SIGNUP does nothing without an identity provider.",
        "Set OIDC_ISSUER or GITHUB_CLIENT_ID, with the rest.",
      )
    : ok("There is no identity provider: people sign in with `switchboard login-link`.");
}

function* halfSet({ oidc, github }: Settings): Generator<Finding> {
  const groups = [
    {
      name: "OpenID Connect",
      // A public client has no secret.
      begun: oidc.issuer ?? oidc.clientId ?? oidc.clientSecret,
      needs: { OIDC_ISSUER: oidc.issuer, OIDC_CLIENT_ID: oidc.clientId },
    },
    {
      name: "GitHub",
      begun: github.clientId ?? github.clientSecret,
      needs: { GITHUB_CLIENT_ID: github.clientId, GITHUB_CLIENT_SECRET: github.clientSecret },
    },
  ];
  for (const { name, begun, needs } of groups) {
    const missing = Object.entries(needs).flatMap(([setting, value]) => (value ? [] : setting));
    if (begun && missing.length > 0) {
      yield failure(`Sign-in with ${name} is half set up, and so is off.`, `Set ${missing.join(" and ")} too.`);
    }
  }
  if ((github.webRoot === "https://github.com") !== (github.apiRoot === "https://api.github.com")) {
    yield failure(
      "One GitHub's tokens would go to another.",
      "Set both GITHUB_WEB_ROOT and GITHUB_API_ROOT, or neither.",
    );
  }
}
