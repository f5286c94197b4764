import { digest } from "@switchboard/shared/runtime/secrets";
import * as v from "valibot";
import { PROVIDER_TIMEOUT_SECONDS, type Protocol } from "./protocol.ts";

interface Options {
  clientId: string;
  clientSecret: string;
  webRoot: string;
  apiRoot: string;
}

// GitHub refuses a code with status 200.
const Grant = v.union([v.object({ access_token: v.string() }), v.object({ error: v.string() })]);
const Account = v.object({ id: v.number(), login: v.string(), name: v.nullish(v.string()) });
const Emails = v.array(v.object({ email: v.string(), primary: v.boolean(), verified: v.boolean() }));

/** GitHub speaks plain OAuth: there is no ID token, so its API says who the person is. */
export function openGitHub({ clientId, clientSecret, webRoot, apiRoot }: Options): Protocol {
  return {
    async authorizationUrl({ state, verifier }, callback) {
      const query = new URLSearchParams({
        client_id: clientId,
        redirect_uri: callback,
        scope: "user:email",
        state,
        code_challenge: digest(verifier),
        code_challenge_method: "S256",
      });
      return new URL(`${webRoot}/login/oauth/authorize?${query}`);
    },

    async identify({ verifier }, answer) {
      const body = new URLSearchParams({
        client_id: clientId,
        client_secret: clientSecret,
        code: answer.searchParams.get("code") ?? "",
        redirect_uri: answer.origin + answer.pathname,
        code_verifier: verifier,
      });
      const grant = await call(Grant, `${webRoot}/login/oauth/access_token`, { method: "POST", body });
      if ("error" in grant) throw new Error(`GitHub refused the code: ${grant.error}`);
      const headers = { authorization: `Bearer ${grant.access_token}` };
      const [account, emails] = await Promise.all([
        call(Account, `${apiRoot}/user`, { headers }),
        call(Emails, `${apiRoot}/user/emails?per_page=100`, { headers }),
      ]);
      const primary = emails.find((email) => email.primary);
      return {
        issuer: webRoot,
        // A login can be renamed, and then taken by someone else.
        subject: String(account.id),
        name: account.name || account.login,
        email: primary?.email,
        verified: primary?.verified === true,
      };
    },
  };
}

async function call<S extends v.GenericSchema>(schema: S, url: string, init: RequestInit): Promise<v.InferOutput<S>> {
  const response = await fetch(url, {
    ...init,
    headers: { accept: "application/json", "user-agent": "Switchboard", ...init.headers },
    redirect: "error",
    signal: AbortSignal.timeout(PROVIDER_TIMEOUT_SECONDS * 1000),
  });
  // Neither parser's complaint is passed on, since it may quote a token.
  const parsed = v.safeParse(schema, await response.json().catch(() => undefined));
  if (response.ok && parsed.success) return parsed.output;
  throw new Error(`GitHub gave an unexpected answer (${response.status}) at ${new URL(url).pathname}`);
}
