import * as v from "valibot";
import { isLoopback } from "../util/addresses.ts";
import { httpRoot } from "./fields.ts";

const list = (text: string) =>
  text
    .toLowerCase()
    .split(/[\s,;]+/)
    .filter(Boolean);
const domains = (text: string) => list(text).map((domain) => domain.replace(/^\*?@/, ""));
const isDomain = (text: string) => /^[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)+$/u.test(text);

export const isEmail = (text: string) => text.length <= 254 && /^[^\s\p{Cc}@<>]+@[^\s\p{Cc}@<>]+$/u.test(text);

/** The client secret and people's tokens travel to these addresses. */
function providerUrl(example: string) {
  const isSafe = (text: string) => /^https:/i.test(text) || (URL.canParse(text) && isLoopback(new URL(text).hostname));
  return v.pipe(httpRoot(example), v.check(isSafe, `an https address like ${example} (http works on loopback only)`));
}

const credential = v.optional(v.pipe(v.string(), v.regex(/^[ -~]+$/, "the provider's value, on one line")));

/** The environment variables about signing in. */
export const signInVariables = {
  OIDC_ISSUER: v.optional(providerUrl("https://accounts.google.com")),
  OIDC_CLIENT_ID: credential,
  OIDC_CLIENT_SECRET: credential,
  OIDC_NAME: v.optional(v.string(), "single sign-on"),
  GITHUB_CLIENT_ID: credential,
  GITHUB_CLIENT_SECRET: credential,
  // Not GITHUB_API_URL, which GitHub Actions sets in every job.
  GITHUB_WEB_ROOT: v.optional(providerUrl("https://github.com"), "https://github.com"),
  GITHUB_API_ROOT: v.optional(providerUrl("https://api.github.com"), "https://api.github.com"),
  SIGNUP: v.optional(
    v.pipe(
      v.string(),
      v.toLowerCase(),
      v.check(
        (text) => text === "open" || text === "closed" || domains(text).every(isDomain),
        "closed, open or a list of mail domains like example.com,example.org",
      ),
      v.transform((text) => ({ open: text === "open", domains: domains(text).filter(isDomain) })),
    ),
    "closed",
  ),
  ADMIN_EMAILS: v.optional(
    v.pipe(
      v.string(),
      v.check((text) => list(text).every(isEmail), "a list of addresses like ada@example.com,lin@example.com"),
      v.transform(list),
    ),
    "",
  ),
};

export function signInSettings(env: v.InferOutput<v.ObjectSchema<typeof signInVariables, undefined>>) {
  return {
    oidc: {
      issuer: env.OIDC_ISSUER,
      clientId: env.OIDC_CLIENT_ID,
      clientSecret: env.OIDC_CLIENT_SECRET,
      name: env.OIDC_NAME,
    },
    github: {
      clientId: env.GITHUB_CLIENT_ID,
      clientSecret: env.GITHUB_CLIENT_SECRET,
      webRoot: env.GITHUB_WEB_ROOT,
      apiRoot: env.GITHUB_API_ROOT,
    },
    signup: env.SIGNUP,
    adminEmails: env.ADMIN_EMAILS,
  };
}
