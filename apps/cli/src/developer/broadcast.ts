import type { Broadcast, Switchboard } from "@switchboard/client";
import { SECOND } from "@switchboard/shared/contract/limits";
import { pause } from "@switchboard/shared/util/async";
import { readList } from "./broadcast-list.ts";
import { CommandError } from "./command-error.ts";
import { type ConnectionOptions, connect } from "./connection.ts";
import type { Action, Session } from "./run.ts";
import { type ContentOptions, readContent } from "./send-content.ts";

interface BroadcastOptions extends ConnectionOptions, ContentOptions {
  sender?: string;
  to?: string;
  template?: string;
  language?: string;
  column?: string;
  cancel?: boolean;
  wait: boolean;
}

async function languageOf(client: Switchboard, sender: string, name: string): Promise<string> {
  const languages: string[] = [];
  for await (const template of client.templates.list({ sender, limit: 100 }))
    if (template.name === name) languages.push(template.language);
  const [language] = languages;
  if (!language)
    throw new CommandError(`This sender has no template ${name}.`, "The dashboard lists those that it has.");
  if (languages.length > 1)
    throw new CommandError(`${name} is in ${languages.join(", ")}.`, "Choose one with --language.");
  return language;
}

async function begin(client: Switchboard, options: BroadcastOptions, words: string[]): Promise<Broadcast> {
  const { sender, template, idempotencyKey } = options;
  if (!sender || !options.to)
    throw new CommandError(
      `--${sender ? "to" : "sender"} is missing.`,
      "Give both --sender and --to, or the id of a broadcast (bc_...).",
    );
  const to = await readList(options.to, options.column);
  const content = template
    ? {
        type: "template" as const,
        name: template,
        language: options.language ?? (await languageOf(client, sender, template)),
        parameters: { body: words },
      }
    : await readContent(client, words, options);
  return client.broadcasts.create({ sender, to, content, fallback: "auto" }, { idempotencyKey });
}

function describeProgress({ id, status, counts: { sent, failed, skipped, waiting }, held_by }: Broadcast): string {
  return `${id} ${status}: ${sent} sent, ${failed} failed, ${skipped} skipped, ${waiting} waiting${held_by ? `. ${held_by.message}` : ""}`;
}

export const broadcast: Action<BroadcastOptions> = async (options, session) => {
  const { terminal, signal, args } = session;
  const { client } = await connect(options);
  const id = !options.to && args[0]?.trim().startsWith("bc_") ? args[0].trim() : undefined;
  if (options.cancel && !id) throw new CommandError("--cancel needs the id of a broadcast.", "Give one like bc_...");
  const first = await (id ? client.broadcasts[options.cancel ? "cancel" : "get"](id) : begin(client, options, args));
  try {
    return await follow(client, first, options, session);
  } catch (error) {
    // It was accepted, so this must not look like a failure that calls for sending it again.
    const message = `${first.id} goes on, but cannot be followed. ${(error as Error).message}`;
    const hint = `Do not send it again. Follow it with \`switchboard broadcast ${first.id}\`.`;
    if (!signal.aborted) terminal.complain({ type: "command", message, hint }, message, hint);
    return 3;
  }
};

async function follow(
  client: Switchboard,
  first: Broadcast,
  options: BroadcastOptions,
  { terminal, signal }: Session,
): Promise<number> {
  let current = first;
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
}
