import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { errorCode } from "./error-code.ts";

export const LOOPBACK = "127.0.0.1";

/** Where something listens, and the setting that moves it. */
export interface Listener {
  setting: string;
  host: string;
  port: number;
}

export const freePort = () => listenBriefly(LOOPBACK, 0);

/** Throws the sentence for the first port that cannot be had. */
export async function checkPorts(listeners: Listener[]): Promise<void> {
  for (const listener of listeners) {
    const { setting, host, port } = listener;
    const first = listeners.find((other) => other.port === port);
    if (first && first !== listener) {
      throw new SetupError(`${first.setting} and ${setting} are both ${port}: set ${setting} to another port.`);
    }
    await listeningOn(listener, () => listenBriefly(host, port));
  }
}

/** Runs `listen`, and turns a failure to bind into a sentence for the operator. */
export async function listeningOn<T>({ setting, host, port }: Listener, listen: () => Promise<T>): Promise<T> {
  try {
    return await listen();
  } catch (error) {
    switch (errorCode(error)) {
      case "EADDRINUSE":
        throw new SetupError(
          `Port ${port} is already in use: stop what listens there, or set ${setting} to a free port.`,
        );
      case "EACCES":
        throw new SetupError(`This user may not listen on port ${port}: set ${setting} to a port above 1023.`);
      case "ERR_SOCKET_BAD_PORT":
        throw new SetupError(`There is no port ${port}: set ${setting} to a free port.`);
      case "EADDRNOTAVAIL":
      case "EAFNOSUPPORT":
      case "ENOTFOUND":
      case "EAI_AGAIN":
        throw new SetupError(
          `${host} is not an address of this machine: set HOST to 127.0.0.1, or to 0.0.0.0 for all.`,
        );
      default:
        throw error;
    }
  }
}

async function listenBriefly(host: string, port: number): Promise<number> {
  const server = createServer((socket) => socket.destroy()).listen({ host, port });
  await once(server, "listening");
  const bound = (server.address() as AddressInfo).port;
  await once(server.close(), "close");
  return bound;
}
