import { readFile } from "node:fs/promises";
import type { Broadcast, Switchboard } from "@switchboard/client";
import { SECOND } from "@switchboard/shared/contract/limits";
import { pause } from "@switchboard/shared/util/async";
import { decode } from "../system/decode.ts";
import { errorCode } from "../system/error-code.ts";
import { CommandError } from "./command-error.ts";
import type { ConnectionOptions } from "./connection.ts";
import { connect } from "./connection.ts";
import { readStdin } from "./input.ts";
import type { Action } from "./run.ts";
import type { ContentOptions } from "./send-content.ts";
import { readContent } from "./send-content.ts";

interface BroadcastOptions extends ConnectionOptions, ContentOptions {
  sender?: string;
  to?: string;
  template?: string;
  language: string;
  cancel?: boolean;
  wait: boolean;
}

async function readList(path: string) {
  const text =
    path === "-"
      ? await readStdin()
      : decode(
          await readFile(path).catch((error) => {
            throw new CommandError(
              `${path} cannot be read (${errorCode(error)}).`,
              "Give --to a file with an address on each line.",
            );
          }),
        );
  const lines = text.split(/[\r\n]+/).flatMap((line) => line.trim().replace(/^"(.*)"$/, "$1") || []);
  return lines.map((line) => (line.startsWith("ct_") ? { contact: line } : { address: line }));
}

async function begin(client: Switchboard, options: BroadcastOptions, words: string[]): Promise<Broadcast> {
  const { sender, template, language, idempotencyKey } = options;
  if (!sender || !options.to)
    throw new CommandError(
      `--${sender ? "to" : "sender"} is missing.`,
      "Give both --sender and --to, or the id of a broadcast (bc_...).",
    );
  const to = await readList(options.to);
  const content = template
    ? { type: "template" as const, name: template, language, parameters: { body: words } }
    : await readContent(client, words, options);
  return client.broadcasts.create({ sender, to, content, fallback: "auto" }, { idempotencyKey });
}

function describeProgress({ id, status, counts: { sent, failed, skipped, waiting }, held_by }: Broadcast): string {
  return `${id} ${status}: ${sent} sent, ${failed} failed, ${skipped} skipped, ${waiting} waiting${held_by ? `. ${held_by.message}` : ""}`;
}

export const broadcast: Action<BroadcastOptions> = async (options, { terminal, signal, args }) => {
  const { client } = await connect(options);
  const id = !options.to && args[0]?.trim().startsWith("bc_") ? args[0].trim() : undefined;
  if (options.cancel && !id) throw new CommandError("--cancel needs the id of a broadcast.", "Give one like bc_...");
  let current = await (id ? client.broadcasts[options.cancel ? "cancel" : "get"](id) : begin(client, options, args));
  for (let shown = ""; ; current = await client.broadcasts.get(current.id, { maxRetries: 10, signal })) {
    if (describeProgress(current) !== shown) terminal.print(current, describeProgress(current));
    shown = describeProgress(current);
    if (!options.wait) return 0;
    if (current.status !== "running" && current.counts.waiting === 0) break;
    await pause(SECOND, signal);
  }
  for (const status of ["failed", "skipped"] as const) {
    for await (const recipient of client.broadcasts.recipients(current.id, { status, limit: 100 })) {
      const { address, contact, error } = recipient;
      if (error && error.channel_code !== "broadcast_cancelled")
        terminal.print(recipient, `${status} ${address ?? contact}: ${error.message}`);
    }
  }
  return current.counts.failed > 0 ? 2 : 0;
};
