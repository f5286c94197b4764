import { resealAll } from "@switchboard/core/lifecycle/rekey";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

export async function rekey(options: OutputOptions): Promise<void> {
  const { rekeyed, unreadable } = await withRuntime(resealAll);
  print(options, { rekeyed, unreadable }, [
    `Secrets encrypted again under SECRET_KEY: ${rekeyed}.`,
    ...unreadable.map((id) => `Neither key opens a secret of ${id}: connect the bot or make the endpoint again.`),
    "Nothing needs SECRET_KEY_PREVIOUS now but download links, for 5 minutes.",
  ]);
  if (unreadable.length > 0) process.exitCode = 1;
}
