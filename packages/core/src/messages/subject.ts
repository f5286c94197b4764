import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type Erasure, isErasedBy, isOfWriter } from "../erasures/erasures.ts";
import { expireFiles, expireFilesOf } from "../files/records.ts";
import { expireUploads, filesNamed, sendsFiles } from "../files/uploads.ts";
import { dropLanes } from "../lanes/manage.ts";
import { inboundLane, sendLane } from "../lanes/names.ts";
import { idsOf, type RemovedConversation, type Subject } from "../retention/hooks.ts";
import { deleteAll, deleteOld, type Pass, walk } from "../retention/pass.ts";
import { moveMessages } from "./changes.ts";
import { receiptKey } from "./receipts.ts";

const ERASED_AT_ONCE = 500;

export const messages: Subject = {
  tables: ["messages", "message_parts", "receipts"],
  merge: moveMessages,
  async retain(pass) {
    await removeMessages(pass);
    await deleteOld(pass, "receipts", ({ sql }) => sql`created_at < ${iso(pass.cutoff)}`);
  },
  // Only what could still be sent goes now. The history follows in batches, with `deleteErasedMessages`.
  async erase(tx, conversations) {
    await dropLanes(tx, lanesOf(conversations));
    await tx.sql`
      delete from messages where conversation_id = any(${idsOf(conversations)}::text[]) and send_at is not null and scheduled`;
  },
  async removeConversations(pass, conversations) {
    const dropped = await pass.batch((tx) => dropLanes(tx, lanesOf(conversations)));
    return dropped !== undefined && deleteAll(pass, "messages", "conversation_id", idsOf(conversations));
  },
};

/** Deletes old messages, and the rows that `abandonId` left. */
function removeMessages(pass: Pass): Promise<void> {
  return walk(pass, { table: "messages", key: "id", below: `msg_${pass.horizon}` }, (ids) =>
    pass.batch(
      // A reply's first message is what keeps its event from being answered twice.
      ({ sql }) => sql`
        delete from messages where id = any(array(
          select id from messages m
          where id = any(${ids}::text[]) and status <> 'queued'
            and (send_at is null or status = 'unsent' or send_at < ${iso(pass.cutoff)}) and (reply_key is null or (
            select true from events e
            where e.app_id = m.app_id and e.livemode = m.livemode and e.id = split_part(m.reply_key, '/', 1)) is null)
          for update skip locked))`,
    ),
  );
}

/** Deletes the next messages of an erased conversation or writer. Gives where to go on from, or nothing once they are all gone. */
export async function deleteErasedMessages({ sql }: Transaction, erasure: Erasure): Promise<string | undefined> {
  const { conversation_id, sender_id, done_to } = erasure;
  if (done_to === "") await expireFilesOf(sql, [conversation_id]);
  const messages = await sql<
    {
      id: string;
      channel_message_id: string | null;
      parts: { ids: string[] } | null;
      files: string[] | null;
      file_id: string | null;
    }[]
  >`
    select id, channel_message_id, parts, case when ${sendsFiles(sql)} then ${filesNamed(sql)} end as files,
      content ->> 'file_id' as file_id
    from messages where ${isErasedBy(sql, erasure)} and id > ${done_to} order by id limit ${ERASED_AT_ONCE}`;
  const ids = messages.map(({ id }) => id);
  const receipts = messages
    .flatMap(({ channel_message_id, parts }) => [channel_message_id ?? [], parts?.ids ?? []].flat())
    .map((id) => receiptKey(sender_id, id));
  await sql.batch([
    sql`delete from receipts where message_id = any(${ids}::text[]) and message_id is not null`,
    sql`delete from receipts where key = any(${receipts}::text[])`,
    sql`delete from messages where id = any(${ids}::text[])`,
  ]);
  if (isOfWriter(erasure))
    await expireFiles(
      sql,
      messages.flatMap(({ file_id }) => file_id ?? []),
    );
  const files = messages.flatMap((message) => message.files ?? []);
  await expireUploads(sql, erasure, files, [conversation_id]);
  return ids[ERASED_AT_ONCE - 1];
}

const lanesOf = (conversations: RemovedConversation[]) =>
  conversations.flatMap(({ id, app_id, sender_id }) => [
    sendLane(app_id, sender_id, id),
    inboundLane(app_id, sender_id, id),
  ]);
