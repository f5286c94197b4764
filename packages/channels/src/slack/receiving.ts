import { DAY } from "@switchboard/shared/contract/limits";
import type { Channel, Listening } from "../channel.ts";
import { fetchBytes } from "../fetch-bytes.ts";
import { withFileRefusal } from "../file-refusal.ts";
import { type Happening, Trouble } from "../socket/inbox.ts";
import { listen, type Opening } from "../socket/listen.ts";
import { createDirectory } from "./directory.ts";
import { isFinal, toFailure } from "./failures.ts";
import { readHistory, readPages, type SlackMessage } from "./history.ts";
import type { Auth } from "./identify.ts";
import { timeOf } from "./ids.ts";
import { fromEnvelope, fromMessage } from "./inbound.ts";
import { openSocket } from "./socket.ts";
import { readTokens, type WebApi } from "./web-api.ts";

/** Each thread costs a call, of which Slack allows 50 a minute. */
const THREADS = { most: 200, activeWithinMs: 30 * DAY };

export function createReceiving(api: WebApi): Pick<Channel, "source" | "download"> {
  async function open(credentials: string, from: Listening, { inbox, backlog, onClose }: Opening, signal: AbortSignal) {
    const { bot_token, app_token } = readTokens(credentials);
    const call = api.as(bot_token, signal);
    const auth = await call<Auth>("auth.test");
    if (auth.kind !== "ok") throw new Trouble(toFailure(auth));
    const directory = createDirectory(call, { user: auth.result.user_id, bot: auth.result.bot_id });
    const { isShared } = await openSocket(
      api,
      app_token,
      {
        onEnvelope(body, acknowledge) {
          // An app that is in several workspaces has one stream for all, and Slack offers this to another socket.
          if (body.team_id && body.team_id !== auth.result.team_id) return;
          inbox.add({ ...fromEnvelope(directory, body), acknowledge });
        },
        onEnd: (failure) => inbox.end(failure),
      },
      onClose,
    );

    const known = await from.knownChats();
    const types = "im,mpim,public_channel,private_channel";
    const listed = await readPages<{ id: string }>(
      call,
      "users.conversations",
      { types, exclude_archived: true },
      "channels",
      signal,
    );
    if (!Array.isArray(listed) && !isFinal(listed)) throw new Trouble(toFailure(listed));
    const threads = known.flatMap(({ topic, activeAt }) =>
      topic && Date.now() - +activeAt < THREADS.activeWithinMs ? topic : [],
    );
    backlog.add(known.flatMap(({ isGroup, recipient, replyAddress }) => (isGroup ? recipient : (replyAddress ?? []))));
    backlog.add(Array.isArray(listed) ? listed.map(({ id }) => id) : []);
    backlog.add(threads.slice(0, THREADS.most));

    async function missed(chat: string, since: number): Promise<Happening[]> {
      const [channel = "", thread] = chat.split(":");
      const found = await readHistory(call, channel, thread, since, signal);
      if (!Array.isArray(found)) {
        if (isFinal(found)) return [];
        throw new Trouble(toFailure(found));
      }
      for (const { ts, latest_reply } of thread ? [] : found) {
        if (timeOf(latest_reply) > since) backlog.add([`${channel}:${ts}`]);
        else if (latest_reply && !isShared()) backlog.finish(`${channel}:${ts}`);
      }
      // A reply that was also sent to the channel comes with its thread, in its place.
      const isHere = ({ ts, thread_ts }: SlackMessage) => (thread ? ts !== thread : (thread_ts ?? ts) === ts);
      return found
        .filter((it) => timeOf(it.ts) > since && isHere(it))
        .map((message) => fromMessage(directory, channel, message));
    }
    return { missed, isShared };
  }

  return {
    source: {
      kind: "socket",
      listen: (credentials, from, signal) =>
        listen((opening) => open(credentials, from, opening, signal), from.cursor, signal),
    },

    async download(credentials, url, signal) {
      const { bot_token } = readTokens(credentials);
      if (!api.isOwn(bot_token, url))
        return { kind: "unavailable", reason: "The file is not on Slack", fileRefused: true };
      const stream = await fetchBytes(url, {
        dispatcher: api.agent,
        signal,
        headers: { authorization: `Bearer ${bot_token}` },
      });
      if (!("reason" in stream)) return { kind: "stream", stream };
      // Without `files:read`, Slack leads to its sign-in page.
      return withFileRefusal(
        { kind: "unavailable", reason: stream.reason },
        stream.status === 302 ? { status: 403 } : stream,
      );
    },
  };
}
