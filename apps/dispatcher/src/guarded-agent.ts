import dns from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { bareHost, createAddressPolicy, type PrivateAllowance } from "@switchboard/shared/util/addresses";
import { Agent, buildConnector } from "undici";

export const PRIVATE_ADDRESS = "PRIVATE_ADDRESS";

const refusal = () => Object.assign(new Error("The address is not public"), { code: PRIVATE_ADDRESS });

/** Checks the very addresses that it connects to, so that DNS cannot change its answer after the check. */
export function createGuardedAgent(allowPrivate: PrivateAllowance): Agent {
  const isAllowed = createAddressPolicy(allowPrivate);

  const lookup: LookupFunction = (hostname, options, callback) => {
    dns.lookup(hostname, { ...options, all: true }, (error, addresses) => {
      if (error) return callback(error, []);
      const allowed = addresses.filter(({ address }) => isAllowed(address));
      const [first] = allowed;
      if (!first) callback(refusal(), []);
      else if (options.all) callback(null, allowed);
      else callback(null, first.address, first.family);
    });
  };
  const connect = buildConnector({ lookup, timeout: 10_000 });

  return new Agent({
    connect(options, callback) {
      // Node looks up no literal address.
      const host = bareHost(options.hostname);
      if (isIP(host) && !isAllowed(host)) queueMicrotask(() => callback(refusal(), null));
      else connect(options, callback);
    },
  });
}
