import { CommandError } from "./command-error.ts";
import { type ConnectionOptions, connect } from "./connection.ts";
import type { Action } from "./run.ts";

export const trace: Action<ConnectionOptions> = async (options, { terminal, args }) => {
  const conversation = args[0]?.trim() ?? "";
  if (!conversation.startsWith("conv_"))
    throw new CommandError(
      "That is not a conversation's id.",
      "Give one like conv_...; `switchboard tail` shows them.",
    );
  const { client } = await connect(options);
  const found = await client.conversations.trace(conversation);
  const steps = found.steps.map(({ at, ok, type, summary }) => `${at} ${ok ? " " : "!"} ${type.padEnd(15)} ${summary}`);
  terminal.print(found, ...steps, ...(steps.length > 0 ? [""] : []), `${found.verdict.code}: ${found.verdict.hint}`);
  return 0;
};
