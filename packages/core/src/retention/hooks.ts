import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { Pass } from "./pass.ts";

/** A conversation that is being removed. */
export interface RemovedConversation extends Scope {
  id: Id<"conv">;
  sender_id: Id<"snd">;
  recipient: string;
}

/**
 * What a folder of this package declares in its `subject.ts`: the tables that only it may write, and how their rows end.
 * A foreign key that cascades from `conversations` or `apps` covers erasure and the removal of an app, but not `merge`.
 */
export interface Subject {
  tables: string[];
  /** Its columns that hold what the vault encrypted, for `switchboard rekey`. */
  sealed?: SealedColumn[];
  /** Removes what is old. A gate calls this every five minutes. */
  retain?(pass: Pass): Promise<unknown>;
  /** Moves its rows from one conversation to another, when two contacts turn out to be one person. `from` is then deleted. */
  merge?(sql: Queryable, from: Id<"conv">, into: Id<"conv">): PromiseLike<unknown>;
  /** Runs in the transaction that erases a person, once their conversations are deleted. It must be quick. */
  erase?(tx: Transaction, conversations: RemovedConversation[]): Promise<unknown>;
  /** Removes what belongs to some conversations of a deleted app. False if rows were locked: the next pass goes on. */
  removeConversations?(pass: Pass, conversations: RemovedConversation[]): Promise<boolean>;
  /** Removes the rest of a deleted app, once its conversations are gone. False if rows were locked. */
  removeApp?(pass: Pass, app: Id<"app">): Promise<boolean>;
}

export const idsOf = <T>(rows: { id: T }[]) => rows.map(({ id }) => id);

interface SealedColumn {
  table: string;
  column: string;
}

/** Stores a secret under a new key. False if the secret has been replaced since it was read. */
export async function replaceSealed(
  sql: Queryable,
  { table, column }: SealedColumn,
  id: string,
  old: string,
  resealed: string,
) {
  const changed =
    await sql`update ${sql(table)} set ${sql(column)} = ${resealed} where id = ${id} and ${sql(column)} = ${old}`;
  return changed.count > 0;
}
