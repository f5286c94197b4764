// Loaded into each role, so that the mocks can tell which process is calling. A Telegram address of its own would not do:
// workers whose settings differ stand by.
import { subscribe } from "node:diagnostics_channel";

subscribe("undici:request:create", ({ request }) => request.addHeader("chaos-caller", process.env.CHAOS_CALLER));
