import { buffer } from "node:stream/consumers";
import { type Channels, createChannels } from "@switchboard/channels/channels";
import { auditLine, COMMAND_LINE } from "@switchboard/core/access/audit";
import { connectLine, disconnectLine, listLines, toLine } from "@switchboard/core/senders/lines";
import { type SenderRow, toSender } from "@switchboard/core/senders/senders";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { decode } from "../system/decode.ts";
import { getApp } from "./apps.ts";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

interface ConnectOptions extends OutputOptions {
  app?: string;
  shared?: boolean;
  url: string;
  password: string;
  canStart?: boolean;
}

function withChannels<T>(work: (runtime: Runtime, channels: Channels) => Promise<T>): Promise<T> {
  return withRuntime(async (runtime) => {
    const channels = createChannels(runtime.config);
    try {
      return await work(runtime, channels);
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      throw new SetupError(`${error.message.replace(/^`(\w+)`/, "--$1")} ${error.refusal.hint}`);
    } finally {
      await channels.close();
    }
  });
}

function describe(row: SenderRow, channels: Channels): string {
  const { id, status, status_reason, problem, display_name } = toSender(row, channels);
  const trouble = problem?.code ?? status_reason;
  const textOnly = channels.get(row.channel).abilities(row.state).actions.typing ? [] : ["Private API off"];
  const notes = [row.reply_only ? "replies only" : "can start", ...textOnly];
  return [id, display_name, row.app_id ?? "shared", trouble ? `${status} (${trouble})` : status, notes.join(", ")].join(
    "  ",
  );
}

export async function connect(options: ConnectOptions): Promise<void> {
  const { url, shared, canStart } = options;
  if (!options.app === !shared)
    throw new SetupError("Give either --app with an app's id, or --shared for a sandbox line.");
  if (shared && canStart) throw new SetupError("A shared line reaches only people who joined: leave out --can-start.");
  const password =
    options.password === "-" ? decode(await buffer(process.stdin)).replace(/\r?\n$/, "") : options.password;
  await withChannels(async (runtime, channels) => {
    const app = options.app ? (await getApp(runtime.sql, options.app)).id : null;
    const line = await connectLine(runtime, channels, { app, url, password, canStart });
    await auditLine(runtime, line, COMMAND_LINE, "sender.connected");
    print(options, toSender(line, channels), [`Connected ${describe(line, channels)}`]);
  });
}

export function list(options: OutputOptions): Promise<void> {
  return withChannels(async ({ sql }, channels) => {
    const lines = await listLines(sql);
    const data = lines.map((line) => toLine(line, channels));
    print(
      options,
      { data },
      lines.length > 0 ? lines.map((line) => describe(line, channels)) : ["There are no lines yet."],
    );
  });
}

export function disconnect(id: string, options: OutputOptions): Promise<void> {
  return withChannels(async (runtime, channels) => {
    const line = await disconnectLine(runtime, channels, id.trim());
    if (!line) throw new SetupError("There is no line with that id: `switchboard lines list` shows them.");
    await auditLine(runtime, line, COMMAND_LINE, "sender.disconnected");
    print(options, toSender(line, channels), [`Disconnected ${line.display_name} (${line.id}).`]);
  });
}
