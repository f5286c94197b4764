import { isIPv4 } from "node:net";
import ipaddr from "ipaddr.js";

/** `true` allows every address, and a list allows those CIDR ranges besides the public internet. */
export type PrivateAllowance = boolean | string[] | undefined;

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

/** Decides which IP addresses a webhook may be sent to. */
export function createAddressPolicy(allowPrivate: PrivateAllowance): (ip: string) => boolean {
  const ranges = (Array.isArray(allowPrivate) ? allowPrivate : []).map((range) => ipaddr.parseCIDR(range));
  return (ip) => {
    if (allowPrivate === true) return true;
    if (!ipaddr.isValid(ip)) return false;
    // Unwraps an IPv4 address mapped into IPv6. Other wrappings (NAT64, 6to4, Teredo) are not "unicast".
    const address = ipaddr.process(ip);
    const within = (range: (typeof ranges)[number]) => address.kind() === range[0].kind() && address.match(range);
    const isPublic = address.range() === "unicast" && (address.kind() === "ipv4" || within(GLOBAL_IPV6));
    return isPublic || ranges.some(within);
  };
}

/** A URL's host as DNS and sockets want it: an IPv6 address loses its brackets. */
export const bareHost = (hostname: string) => hostname.replace(/^\[(.*)\]$/, "$1");

export function isLoopback(host: string): boolean {
  return ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."));
}
