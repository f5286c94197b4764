export interface Roots {
  apiRoot: string;
  /** The simulator's Graph API, while `up` runs it. */
  simulatorRoot?: string;
}

/** Meta's own tokens begin alike, but go on in letters of both cases. */
export const isSimulatedToken = (token: string) => /^EAA[0-9a-f]+$/.test(token);

/**
 * Where a token may go, if anywhere. It is decided for each, since real numbers need no Telegram token and so can be
 * in use while the simulator runs. A root other than Meta's is the operator's choice, and gets them all.
 */
export function rootFor({ apiRoot, simulatorRoot }: Roots, token: string): string | undefined {
  if (new URL(apiRoot).hostname !== "graph.facebook.com") return apiRoot;
  if (isSimulatedToken(token)) return simulatorRoot;
  // A script can give a simulated number any token.
  return token.startsWith("EA") ? apiRoot : (simulatorRoot ?? apiRoot);
}
