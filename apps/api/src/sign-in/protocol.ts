/** The secrets of one trip to a provider. The browser keeps them meanwhile, sealed. */
export interface Challenge {
  state: string;
  nonce: string;
  verifier: string;
}

/** What a provider says of a person. */
export interface Profile {
  issuer: string;
  subject: string;
  name?: string;
  email?: string;
  verified: boolean;
}

export interface Protocol {
  authorizationUrl(challenge: Challenge, callback: string): Promise<URL>;
  /** `answer` is the callback's address with the provider's parameters. */
  identify(challenge: Challenge, answer: URL): Promise<Profile>;
}

export const PROVIDER_TIMEOUT_SECONDS = 10;
