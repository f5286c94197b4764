import { idsOf, type Subject } from "../retention/hooks.ts";
import { BATCH, type Pass, repeatBatch } from "../retention/pass.ts";
import { expireFiles, moveFiles } from "./records.ts";

export const files: Subject = {
  // Every file has its own expiry, which the sweep in `files.ts` goes by.
  tables: ["files"],
  removeConversations: (pass, conversations) => expireAll(pass, "conversation_id", idsOf(conversations)),
  merge: moveFiles,
  removeApp: (pass, app) => expireAll(pass, "app_id", [app]),
};

/** The sweep then removes the bytes, and after them the rows. */
function expireAll(pass: Pass, by: "app_id" | "conversation_id", values: string[]): Promise<boolean> {
  return repeatBatch(pass, async ({ sql }) => {
    const kept = await sql<{ id: string }[]>`
      select id from files where ${sql(by)} = any(${values}::text[]) and state = 'kept'
        and ${by === "app_id" ? sql`uploaded` : sql`conversation_id is not null`} limit ${BATCH}`;
    await expireFiles(sql, idsOf(kept));
    return kept.length;
  });
}
