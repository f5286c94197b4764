import { randomInt } from "node:crypto";
import { checkPorts, LOOPBACK } from "@switchboard/cli/system/ports";

const given = new Set<number>();

/** A free port below the ephemeral range, where no outgoing connection can take it while its listener is down. */
export async function lastingPort(): Promise<number> {
  for (let tries = 1; ; tries++) {
    const port = randomInt(20_000, 32_000);
    if (given.has(port)) continue;
    given.add(port);
    try {
      await checkPorts([{ setting: "PORT", host: LOOPBACK, port }]);
      return port;
    } catch (error) {
      if (tries >= 20) throw error;
    }
  }
}
