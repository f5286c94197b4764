import { SetupError } from "@switchboard/shared/config/setup-error";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { resealSecretKeyCheck } from "@switchboard/shared/runtime/installation";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Vault } from "@switchboard/shared/runtime/secrets";
import { replaceSealed } from "../retention/hooks.ts";
import { SUBJECTS } from "./subjects.ts";

const COLUMNS = SUBJECTS.flatMap(({ sealed = [] }) => sealed);
const PAGE = 500;

interface StaleSecret {
  table: string;
  column: string;
  id: string;
  sealed: string;
  /** The same under SECRET_KEY. Absent if neither key opens it. */
  resealed?: string;
}

/** The stored secrets that are not under SECRET_KEY. */
export async function* staleSecrets(sql: Queryable, vault: Vault): AsyncGenerator<StaleSecret> {
  for (const { table, column } of COLUMNS) {
    for (let after: string | undefined = ""; after !== undefined; ) {
      const page: { id: string; sealed: string }[] = await sql`
        select id, ${sql(column)} as sealed from ${sql(table)}
        where id > ${after} and ${sql(column)} is not null order by id limit ${PAGE}`;
      for (const row of page) {
        const change = changeOf(vault, row.sealed);
        if (change) yield { table, column, ...row, ...change };
      }
      after = page[PAGE - 1]?.id;
    }
  }
}

/** Gives nothing if the secret is encrypted with SECRET_KEY already. */
export function changeOf(vault: Vault, sealed: string): Pick<StaleSecret, "resealed"> | undefined {
  try {
    const resealed = vault.reseal(sealed);
    return resealed === undefined ? undefined : { resealed };
  } catch {
    return {};
  }
}

/** Each row commits alone, and both keys open either state, so this may stop anywhere. */
export async function resealAll({ sql, vault, config }: Runtime) {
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
      if (await replaceSealed(sql, { table, column }, id, sealed, resealed)) rekeyed++;
    }
  }
  // Last, so that no process starts with the new key alone while anything needs the old one.
  await resealSecretKeyCheck(sql, vault);
  return { rekeyed, unreadable: [...unreadable] };
}
