import dns from "node:dns";
import { isIP } from "node:net";
import { onTestFinished, vi } from "vitest";

/** Answers for every name under `.test` from `names`, which the test may go on changing. No query leaves the process. */
export function stubDns(names = {}) {
  const real = dns.lookup;
  async function resolve(host) {
    if (!names[host]) throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: "ENOTFOUND" });
    return names[host].map((address) => ({ address, family: isIP(address) }));
  }
  function lookup(host, ...rest) {
    if (!host.endsWith(".test")) return Reflect.apply(real, dns, [host, ...rest]);
    const [options, callback] = rest;
    resolve(host).then(
      (found) => (options.all ? callback(null, found) : callback(null, found[0].address, found[0].family)),
      callback,
    );
  }
  const spies = [
    vi.spyOn(dns, "lookup").mockImplementation(lookup),
    vi.spyOn(dns.promises, "lookup").mockImplementation(resolve),
  ];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
  return names;
}
