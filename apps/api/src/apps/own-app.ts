import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { MAX_APPS_TO_MAKE } from "@switchboard/shared/contract/limits";
import { type AppRow, createApp } from "@switchboard/shared/store/apps";
import type { Transaction } from "@switchboard/shared/store/transaction";

export interface Owner {
  account_id: Id<"acct">;
  allowance_id: Id<"alw">;
}

/** A new app for a person, on the allowance that all their apps share. */
export async function createOwnApp(tx: Transaction, owner: Owner, name: string): Promise<AppRow> {
  // The lock keeps the count exact.
  await tx.sql`select from accounts where id = ${owner.account_id} for no key update`;
  const owned = await tx.sql`select from apps where account_id = ${owner.account_id} and status <> 'deleted'`;
  if (owned.count >= MAX_APPS_TO_MAKE) {
    const problem = `asks for more than the ${MAX_APPS_TO_MAKE} apps that a person may have`;
    throw errors.invalid("body", problem, "Delete an app first.");
  }
  return createApp(tx, { account: owner.account_id, name, allowance: owner.allowance_id });
}
