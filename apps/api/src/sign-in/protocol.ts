import type { Profile } from "@switchboard/core/access/users";

/** The secrets of one trip to a provider. The browser keeps them meanwhile, sealed. */
export interface Challenge {
  state: string;
  nonce: string;
  verifier: string;
}

export interface Protocol {
  authorizationUrl(challenge: Challenge, callback: string): Promise<URL>;
  /** `answer` is the callback's address with the provider's parameters. */
  identify(challenge: Challenge, answer: URL): Promise<Profile>;
}

export const PROVIDER_TIMEOUT_SECONDS = 10;
