import type { Vault } from "@switchboard/shared/runtime/secrets";
import type { Queryable } from "@switchboard/shared/store/database";

/** Every column that holds what the vault sealed, the installation's check aside. */
const COLUMNS = [
  { table: "senders", column: "credentials" },
  { table: "webhook_endpoints", column: "secret" },
  { table: "webhook_endpoints", column: "previous_secret" },
  { table: "webhook_endpoints", column: "older_secrets" },
];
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

/** Nothing for a secret that is under SECRET_KEY. */
export function changeOf(vault: Vault, sealed: string): Pick<StaleSecret, "resealed"> | undefined {
  try {
    const resealed = vault.reseal(sealed);
    return resealed === undefined ? undefined : { resealed };
  } catch {
    return {};
  }
}
