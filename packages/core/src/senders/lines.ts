import type { Channels } from "@switchboard/channels/channels";
import { lineCredentials } from "@switchboard/channels/imessage/credentials";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import { type Connection, connectSender, disconnectSender, lockBot } from "./connect.ts";
import { feedsOn } from "./feeds.ts";
import { type SenderRow, toSender } from "./senders.ts";

export interface Line extends Pick<Connection, "restores" | "takeOver"> {
  /** Null for a shared sandbox sender. */
  app: Id<"app"> | null;
  url: string;
  password: string;
  /** If absent, a line that the app had before keeps its setting, and a new one only replies. */
  canStart?: boolean;
}

/** The operator's way to give an app an iMessage line, or to restore one with its queue. */
export async function connectLine(
  runtime: Runtime,
  channels: Channels,
  { app, url, password, canStart, ...guards }: Line,
) {
  if (app === null && canStart) {
    throw errors.invalid("can_start", "cannot be set on a shared line, which reaches only people who joined");
  }
  const credentials = lineCredentials({ url, password });
  const identity = await channels.get("imessage").identify(credentials, AbortSignal.timeout(20_000));
  if (identity.kind === "unauthorized") {
    throw errors.invalid(
      "password",
      "was refused by the relay",
      "Copy the server password from BlueBubbles' settings.",
    );
  }
  if (identity.kind === "unavailable") throw noRelay(identity.reason);
  const vendorId = await findVendorId(runtime, channels, credentials, identity.vendorId);
  return transact(runtime, async (tx) => {
    const known = await lockBot(tx, "imessage", vendorId);
    const before = known.find((sender) => sender.app_id === app);
    const replyOnly = canStart === undefined ? (before?.reply_only ?? true) : !canStart;
    const connection = { ...identity, ...guards, vendorId, app, channel: "imessage", credentials, replyOnly } as const;
    return (await connectSender(tx, channels, known, connection)).sender;
  });
}

const noRelay = (reason = "it refused the password") =>
  errors.invalid(
    "url",
    `does not answer as a BlueBubbles relay (${reason})`,
    "Check that it runs, and that this machine can reach it.",
  );

/** A line keeps the id under which it was first connected, whatever its relay is called now. */
async function findVendorId({ sql, vault }: Runtime, channels: Channels, credentials: string, named: string) {
  const stored = await feedsOn(sql, "imessage", named);
  const lines = stored.map((line) => ({ ...line, credentials: vault.open(line.credentials) }));
  const same = (await channels.get("imessage").recognize?.(credentials, lines, AbortSignal.timeout(20_000))) ?? [];
  if (!Array.isArray(same)) throw noRelay(same.reason);
  return same[0]?.vendor_id ?? named;
}

export function listLines(sql: Queryable): Promise<SenderRow[]> {
  return sql<SenderRow[]>`select * from senders where channel = 'imessage' order by id desc`;
}

/** Gives nothing if there is no such line. */
export async function disconnectLine(runtime: Runtime, channels: Channels, id: string) {
  const [line] = await runtime.sql<SenderRow[]>`select * from senders where id = ${id} and channel = 'imessage'`;
  return line && transact(runtime, (tx) => disconnectSender(tx, channels, line));
}

export const toLine = (row: SenderRow, channels: Channels) => ({
  ...toSender(row, channels),
  // The operator sees the setting, which outlasts a flag. An app sees whether the line can start now.
  can_start: row.app_id !== null && !row.reply_only,
  app: row.app_id ?? undefined,
});
