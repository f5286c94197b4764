import { SetupError } from "@switchboard/shared/config/setup-error";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type OutputOptions, print } from "./output.ts";
import { staleSecrets } from "./rekey-columns.ts";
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

/** Each row commits alone, and both keys open either state, so this may stop anywhere. */
async function resealAll({ sql, vault, config }: Runtime) {
  if (!config.previousSecretKey || config.previousSecretKey === config.secretKey) {
    throw new SetupError("Set SECRET_KEY to the new key and SECRET_KEY_PREVIOUS to the old one, as on every process.");
  }
  let rekeyed = 0;
  const unreadable = new Set<string>();
  // Until a round finds nothing: rotating an endpoint's secret moves it to another column meanwhile.
  for (let found = true; found; ) {
    found = false;
    for await (const { table, column, id, sealed, resealed } of staleSecrets(sql, vault)) {
      if (resealed === undefined) {
        unreadable.add(id);
        continue;
      }
      found = true;
      // A secret that was replaced since it was read stays replaced.
      const changed = await sql`
        update ${sql(table)} set ${sql(column)} = ${resealed} where id = ${id} and ${sql(column)} = ${sealed}`;
      rekeyed += changed.count;
    }
  }
  // Last, so that no process starts with the new key alone while anything needs the old one.
  await sql`update installation set secret_key_check = ${vault.seal("check")}`;
  return { rekeyed, unreadable: [...unreadable] };
}
