import { randomInt } from "node:crypto";
import { checkPorts, LOOPBACK } from "@switchboard/cli/system/ports";

// Below the ephemeral range, from which the system serves outgoing connections and listeners on port 0.
const FIRST_PORT = 20_000;
const SHARES = 12;
export const PORTS_PER_SHARE = 1000;

let turn = randomInt(PORTS_PER_SHARE);

/**
 * A free port that the system gives to nobody else while its listener is down. Processes that run side by side ask
 * for different shares. Ports go in turn, so that a late call to a closed server does not reach a new one.
 */
export async function lastingPort(share = 0): Promise<number> {
  for (let tries = 1; ; tries++) {
    const port = FIRST_PORT + (share % SHARES) * PORTS_PER_SHARE + (turn++ % PORTS_PER_SHARE);
    try {
      await checkPorts([{ setting: "PORT", host: LOOPBACK, port }]);
      return port;
    } catch (error) {
      if (tries >= PORTS_PER_SHARE) throw error;
    }
  }
}
