import type { SentContent } from "./content.ts";
import type { Id } from "./ids.ts";
import type { DeliveredAs } from "./resources.ts";

/** One call to a channel, ready to be made. It is stored, so that a retry shows what the gate accepted. */
export interface Part {
  /** These two mean something to the channel alone. */
  method: string;
  fields: Record<string, unknown>;
  file?: { id: Id<"file">; field: string; filename: string; mime_type: string; size_bytes: number };
  /** `key` is what the channel reports for a tap. */
  buttons?: { key: string; id: string; label: string }[];
  /** The buttons are lines of text, and each `key` is the number to answer with. */
  numbered?: boolean;
  /** Only the first answer to its buttons counts. */
  once?: boolean;
  /** It may be sent while the conversation's window is closed. */
  anytime?: boolean;
  /** The person can have the channel stop messages of this kind alone. */
  marketing?: boolean;
}

/** How a channel shows some content. */
export interface Plan {
  parts: Part[];
  deliveredAs?: DeliveredAs;
  /** The fallback, if the parts show that in the content's place. */
  instead?: SentContent;
}
