import type { Attachment } from "@switchboard/channels/inbound";
import { keepFile } from "@switchboard/core/files/records";
import { fileFaults } from "@switchboard/core/files/store";
import { referenceOf } from "@switchboard/core/inbound/arrival";
import { type Entry, storeEntries, type Tries, type Waiting } from "@switchboard/core/inbound/entries";
import { holdWriters, readDownloadSources } from "@switchboard/core/inbound/known";
import type { ClaimedItem } from "@switchboard/core/lanes/claim";
import type { LaneHandler } from "@switchboard/core/lanes/handler";
import { rewriteItem } from "@switchboard/core/lanes/manage";
import { channelKey, findByChannelKey, type MessageRow } from "@switchboard/core/messages/messages";
import { noteInbound } from "@switchboard/core/turns/inbound";
import { lockStates } from "@switchboard/core/turns/store";
import { publish } from "@switchboard/core/webhooks/publish";
import type { Content } from "@switchboard/shared/contract/content";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { indexBy } from "@switchboard/shared/util/collections";
import { pollerMetrics } from "../metrics.ts";
import { blocked, type Fetcher, fetchAttachment, type Source } from "./fetch.ts";
import { DownloadError, nextTry } from "./retries.ts";

interface Job extends Source {
  waiting: Waiting;
  /** For an edit, the message as it is stored. */
  stored: MessageRow | undefined;
  /** The send that is under way, if this quotes or reacts to a message that is not known and may be that one. */
  awaits: Tries["awaits"];
}

type Result = { entry: Entry } | { failed: ClaimedItem<Waiting>; tries: Tries };

/** A send's call has timed out by then. */
const AWAIT_SEND_MS = MINUTE;

function referredKey({ conversation, inbound }: Waiting) {
  const reference = referenceOf(inbound);
  return reference && channelKey(conversation.id, reference);
}

const editedKey = ({ conversation, inbound }: Waiting) =>
  inbound.kind === "message" && inbound.editOf ? channelKey(conversation.id, inbound.editOf) : undefined;

const conversationsOf = (results: Result[]) =>
  results.flatMap((result) =>
    "entry" in result ? { ...result.entry.conversation, writer: result.entry.writer?.id } : [],
  );

const writersOf = (entries: Waiting[]) => entries.flatMap(({ writer }) => writer?.id ?? []);

const writersIn = (results: Result[]) => writersOf(results.map((it) => ("entry" in it ? it.entry : it.failed.item)));

/** Works the inbound lanes, which keep a conversation in the channel's order while its files are fetched. */
export function createDownloadHandler(fetcher: Fetcher): LaneHandler<Waiting, Job, Result> {
  const { clock, log } = fetcher.runtime;

  async function resolve(
    job: Job,
    attachment: Attachment,
    signal: AbortSignal,
  ): Promise<Content | { tries: Tries; waitMs: number }> {
    const { stored, waiting, conversation } = job;
    if (stored?.attachment_key === attachment.key) return { ...stored.content, caption: attachment.caption } as Content;
    try {
      return await fetchAttachment(fetcher, job, attachment, signal);
    } catch (error) {
      if (signal.aborted) return { tries: {}, waitMs: 0 };
      const about = { err: error, conversation: conversation.id };
      if (error instanceof DownloadError) log.warn(about, "The channel did not give a person's file");
      else {
        fileFaults(fetcher.runtime).receive.inc();
        log.error(about, "A person's file waits: check the file store, the scanner and SECRET_KEY");
      }
      return nextTry(waiting, error) ?? blocked(attachment, "download_failed");
    }
  }

  return {
    kind: "inbound",
    slots: { total: 64, perApp: 16, perTarget: () => 16 },

    async load(sql, items) {
      const ids = items.map(({ conversation }) => conversation.id);
      const keys = items.flatMap((item) => [editedKey(item) ?? [], referredKey(item) || []].flat());
      const [sources, writers, known] = await Promise.all([
        readDownloadSources(sql, ids),
        holdWriters(sql, writersOf(items)),
        findByChannelKey(sql, keys),
      ]);
      const sourceOf = indexBy(sources, ({ id }) => id);
      return items.map((waiting) => {
        if (waiting.writer && !writers.has(waiting.writer.id)) return undefined;
        const source = sourceOf.get(waiting.conversation.id);
        const referred = referredKey(waiting);
        const awaits = referred && !known.has(referred) ? source?.sending : undefined;
        const stored = known.get(editedKey(waiting) ?? "");
        return source && { ...source, conversation: waiting.conversation, waiting, stored, awaits };
      });
    },

    async act(job, { head, signal }) {
      const { waiting, awaits } = job;
      const { inbound } = waiting;
      if (awaits && awaits === (waiting.awaits ?? awaits) && clock.now() < waiting.receivedAt + AWAIT_SEND_MS)
        return { outcome: { failed: head, tries: { awaits } }, retryAt: clock.now() + 200 };
      if (inbound.kind !== "message" || inbound.content.type !== "attachment")
        return { outcome: { entry: waiting as Entry } };
      // An edit of what was written to another app is not even fetched.
      if (inbound.editOf && !job.stored && !job.conversation.livemode) return {};
      const content = await resolve(job, inbound.content, signal);
      if ("tries" in content)
        return { outcome: { failed: head, tries: content.tries }, retryAt: clock.now() + content.waitMs };
      pollerMetrics(fetcher.runtime).downloaded(waiting.receivedAt);
      return {
        outcome: { entry: { ...waiting, inbound: { ...inbound, content, attachmentKey: inbound.content.key } } },
      };
    },

    async lockFirst(tx, results) {
      await holdWriters(tx.sql, writersIn(results));
      await lockStates(tx, conversationsOf(results));
    },

    async record(tx, results) {
      const entries: Entry[] = [];
      const writers = await holdWriters(tx.sql, writersIn(results));
      for (const result of results) {
        const { writer } = "entry" in result ? result.entry : result.failed.item;
        if (writer && !writers.has(writer.id)) continue;
        if ("failed" in result) {
          const { item } = result.failed;
          await rewriteItem(tx, result.failed, { ...item, ...result.tries });
          continue;
        }
        const { inbound } = result.entry;
        if (inbound.kind === "message" && "file_id" in inbound.content) await keepFile(tx.sql, inbound.content.file_id);
        entries.push(result.entry);
      }
      const [turns, stored] = await Promise.all([lockStates(tx, conversationsOf(results)), storeEntries(tx, entries)]);
      const events = stored.events.flat();
      publish(tx, [...events, ...(await noteInbound(tx, turns, events, stored.changed))]);
    },
  };
}
