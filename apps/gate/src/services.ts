import type { Channels } from "@switchboard/channels/channels";
import type { RichText } from "@switchboard/channels/text/rich-text";
import type { Answer, ReturnAddress } from "@switchboard/shared/commands/command";
import type { Files } from "@switchboard/shared/files/files";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { TraceNotes } from "@switchboard/shared/store/trace-notes";
import type { Buckets } from "./buckets.ts";
import type { Pacer } from "./pacer.ts";
import type { Scheduler } from "./timing/scheduler.ts";

/** What one gate process holds. */
export interface Gate {
  runtime: Runtime;
  channels: Channels;
  buckets: Buckets;
  pacer: Pacer;
  files: Files;
  notes: TraceNotes;
  scheduler: Scheduler;
  parseMarkdown(source: string): Promise<RichText>;
  /** Logs trouble with a channel or a file, sparingly. */
  warn(cause: unknown): undefined;
  answer(to: ReturnAddress, answer: Answer): Promise<unknown>;
}
