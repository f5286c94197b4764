import { createMarkdownThread } from "./markdown-thread.ts";
import { plainText, type RichText } from "./rich-text.ts";

export interface MarkdownParser {
  /** Never rejects: a source that crashes the parser twice comes back as it was written. */
  parse(source: string): Promise<RichText>;
  /** Finishes the sources in hand, then ends the threads. */
  close(): Promise<void>;
}

interface Options {
  onCrash?(error: unknown): void;
  idleMs?: number;
}

/** The worst source of this length takes a few milliseconds. */
const MAX_IN_PLACE = 2_000;
/** Up to here a source is an ordinary long answer, which must not queue behind one that takes most of a second. */
const MAX_ORDINARY = 20_000;

/** Parses markdown without holding up the event loop. Nothing is loaded or started until it is needed. */
export function createMarkdownParser({ onCrash, idleMs = 30_000 }: Options = {}): MarkdownParser {
  const ordinary = createMarkdownThread(idleMs);
  const huge = createMarkdownThread(idleMs);
  let inPlace: Promise<typeof import("./markdown.ts")> | undefined;

  async function parseOnce(source: string): Promise<RichText> {
    if (source.length > MAX_IN_PLACE) return (source.length > MAX_ORDINARY ? huge : ordinary).parse(source);
    inPlace ??= import("./markdown.ts");
    return (await inPlace).parseMarkdown(source);
  }

  return {
    async parse(source) {
      for (let attempt = 0; attempt < 2; attempt++) {
        try {
          return await parseOnce(source);
        } catch (error) {
          onCrash?.(error);
        }
      }
      return plainText(source);
    },
    async close() {
      await Promise.all([ordinary.close(), huge.close()]);
    },
  };
}
