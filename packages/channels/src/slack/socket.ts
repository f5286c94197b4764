import type { SocketModeClient } from "@slack/socket-mode";
import { SECOND } from "@switchboard/shared/contract/limits";
import { within } from "@switchboard/shared/util/async";
import type { ChannelFailure } from "../channel.ts";
import { Trouble } from "../socket/inbox.ts";
import type { Opening } from "../socket/listen.ts";
import { toFailure } from "./failures.ts";
import type { Envelope } from "./inbound.ts";
import { SILENT, type WebApi } from "./web-api.ts";

/** A socket that died with its poller still gets a share of the events, until Slack notices. */
const SHARED_MS = 30 * SECOND;
/** The socket that is being replaced stays open for its last events and their acks. */
const OVERLAP_MS = 15 * SECOND;
const CONNECT_MS = 20 * SECOND;

interface Handlers {
  onEnvelope(body: Envelope, acknowledge: () => Promise<unknown>): void;
  onEnd(failure: ChannelFailure): void;
}

/**
 * Keeps one Socket Mode connection, and opens the next before an announced refresh. Any other end is reported, since the
 * library's own reconnection would hide the gap.
 */
export async function openSocket(
  api: WebApi,
  appToken: string,
  { onEnvelope, onEnd }: Handlers,
  onClose: Opening["onClose"],
) {
  const { SocketModeClient: Client } = await import("./library.ts");
  const clients = new Set<SocketModeClient>();
  let current: SocketModeClient | undefined;
  let sharedUntil = 0;
  let isClosed = false;
  onClose(() => {
    isClosed = true;
    return within(2 * SECOND, Promise.all([...clients].map((client) => client.disconnect())));
  });

  class Socket extends Client {
    isRetiring = false;

    protected override async onWebSocketMessage(
      ...given: Parameters<SocketModeClient["onWebSocketMessage"]>
    ): Promise<void> {
      // The library passes on neither `hello` nor `disconnect`, which are the frames that have no envelope.
      const frame = String(given[0]);
      const isOwn = !frame.includes('"envelope_id"');
      if (isOwn && !current && Number(/"num_connections": ?(\d+)/.exec(frame)?.[1]) > 1)
        sharedUntil = Date.now() + SHARED_MS;
      if (isOwn && frame.includes('"link_disabled"')) onEnd({ kind: "unauthorized", reason: "socket_mode_off" });
      if (!isOwn || !/"(warning|refresh_requested)"/.test(frame))
        return super.onWebSocketMessage(...given).catch(() => {});
      if (this.isRetiring || isClosed) return;
      this.isRetiring = true;
      await connect().catch((error: Trouble) => onEnd(error.failure));
      setTimeout(() => void this.disconnect(), OVERLAP_MS).unref();
    }
  }

  async function connect(): Promise<void> {
    const clientOptions = {
      slackApiUrl: api.rootFor(appToken),
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      timeout: CONNECT_MS,
    };
    // The library pings three times within `clientPingTimeout`, and ends a socket that has gone silent.
    const client = new Socket({
      appToken,
      clientOptions,
      autoReconnectEnabled: false,
      logger: SILENT,
      clientPingTimeout: 15 * SECOND,
    });
    clients.add(client);
    client.on("slack_event", ({ body, ack }) => onEnvelope(body ?? {}, ack));
    client.on("disconnected", () => {
      clients.delete(client);
      if (client === current) onEnd({ kind: "unavailable", reason: "The socket closed" });
    });
    const late = setTimeout(() => void client.disconnect(), CONNECT_MS).unref();
    try {
      await client.start();
      current = client;
    } catch (error) {
      const { data, retryAfter } = (error ?? {}) as { data?: { error?: string }; retryAfter?: number };
      const code = /^\w{1,100}$/.exec(data?.error ?? "")?.[0];
      throw new Trouble(
        toFailure(
          retryAfter
            ? { kind: "limited", waitMs: retryAfter * SECOND }
            : code
              ? { kind: "error", error: code }
              : { kind: "lost", reason: "The socket did not open", written: false },
        ),
      );
    } finally {
      clearTimeout(late);
    }
  }

  await connect();
  return { isShared: () => Date.now() < sharedUntil };
}
