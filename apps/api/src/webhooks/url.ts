import dns from "node:dns/promises";
import { isIP } from "node:net";
import { errors } from "@switchboard/shared/contract/errors";
import { bareHost, createAddressPolicy, type PrivateAllowance } from "@switchboard/shared/util/addresses";
import { within } from "@switchboard/shared/util/async";
import * as v from "valibot";

export const WebhookUrl = v.pipe(
  v.string(),
  v.trim(),
  v.maxLength(2048),
  v.check(
    (text) => /^https?:\/\//i.test(text) && URL.canParse(text),
    "must be a URL that starts with https:// or http://",
  ),
  v.check((text) => {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    return !url?.username && !url?.password;
  }, "must not hold a user name or password; verify `Service-Signature` instead"),
);

/** Refuses a private address early. A name that does not resolve yet passes: every connection is checked again. */
export async function checkWebhookAddress(url: string, allowPrivate: PrivateAllowance): Promise<void> {
  if (allowPrivate === true) return;
  // The URL parser has already turned octal, hexadecimal and short forms of an address into the usual one.
  const addresses = await addressesOf(bareHost(new URL(url).hostname));
  if (addresses.length === 0 || addresses.some(createAddressPolicy(allowPrivate))) return;
  throw errors.invalid(
    "url",
    "points to a private address",
    "Use a public address or the stream, or have the operator set WEBHOOK_ALLOW_PRIVATE.",
  );
}

async function addressesOf(host: string): Promise<string[]> {
  if (isIP(host)) return [host];
  if (/(^|\.)localhost\.?$/.test(host)) return ["127.0.0.1", "::1"];
  let addresses: string[] = [];
  const lookup = dns.lookup(host, { all: true }).then((found) => {
    addresses = found.map(({ address }) => address);
  });
  await within(2000, lookup);
  return addresses;
}
