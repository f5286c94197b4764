import type { Channels } from "@switchboard/channels/channels";
import type { RichText } from "@switchboard/channels/text/rich-text";
import type { Answer, ReturnAddress } from "@switchboard/core/commands/command";
import type { Files } from "@switchboard/core/files/files";
import type { Freshness, Named } from "@switchboard/core/messages/latest";
import type { TraceNotes } from "@switchboard/core/trace/notes";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import type { Buckets } from "./pacing/buckets.ts";
import type { Pacer } from "./pacing/pacer.ts";

/** What one gate process holds. */
export interface Gate {
  runtime: Runtime;
  channels: Channels;
  buckets: Buckets;
  pacer: Pacer;
  files: Files;
  notes: TraceNotes;
  /** `look` says that a message was scheduled or moved. */
  scheduler: Role & { look(): void };
  /** Sends that are about to leave share one read. */
  readFreshness(named: Named): Promise<{ freshness: Freshness }>;
  parseMarkdown(source: string): Promise<RichText>;
  /** Logs trouble with a channel or a file, sparingly. */
  warn(cause: unknown): undefined;
  answer(to: ReturnAddress, answer: Answer): Promise<unknown>;
}
