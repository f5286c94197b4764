import WebSocket from "ws";
import { Switchboard as WebSwitchboard } from "./client.ts";
import type { ClientOptions } from "./options.ts";

export * from "./index.ts";

/** Node 20 has no WebSocket of its own. */
export class Switchboard extends WebSwitchboard {
  constructor(options: ClientOptions = {}) {
    super({ ...options, WebSocket: options.WebSocket ?? WebSocket });
  }
}
